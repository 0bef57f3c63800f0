; RUN: midend-opt -mcpu=x86-64-v3 -passes=loop-vectorize -S %s | midend run --function f - -- -1000 7 | FileCheck %s
; The count is cut down for the lanes, but %j must still start from %n.
; CHECK: {{^}}-1017{{$}}

target triple = "x86_64-unknown-linux-gnu"
define i64 @f(i64 %n, i64 %k) {
entry:
  br label %h
h:
  %j = phi i64 [%n, %entry], [%j1, %l]
  %end = icmp eq i64 %j, -1
  br i1 %end, label %none, label %b
b:
  %m = and i64 %j, 255
  %c = icmp eq i64 %m, %k
  br i1 %c, label %found, label %l
l:
  %j1 = add i64 %j, -1
  br label %h
none:
  ret i64 0
found:
  ret i64 %j
}
