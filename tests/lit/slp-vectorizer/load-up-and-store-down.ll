; RUN: midend-opt -passes=slp-vectorizer -S %s | midend run --function t - | FileCheck %s
; %y reads what the first store writes. It may not go up to %x while that store goes down to the second.
; CHECK: {{^}}10{{$}}

target triple = "x86_64-unknown-linux-gnu"
@g = global [8 x i64] [i64 1,i64 2,i64 3,i64 4,i64 5,i64 6,i64 7,i64 8]
define void @f(ptr %q, i64 %n) noinline {
e:
  %p0 = getelementptr inbounds i8, ptr %q, i64 8
  %p1 = getelementptr inbounds i8, ptr %q, i64 16
  br label %l
l:
  %i = phi i64 [0,%e],[%j,%l]
  %a = phi i64 [10,%e],[%x,%l]
  %b = phi i64 [20,%e],[%y,%l]
  store i64 %a, ptr %p0
  %x = load i64, ptr %q
  store i64 %b, ptr %p1
  store i64 %i, ptr %q
  %y = load i64, ptr %p0
  %j = add i64 %i, 1
  %c = icmp ult i64 %j, %n
  br i1 %c, label %l, label %o
o:
  ret void
}
define i32 @t() {
  call void @f(ptr @g, i64 2)
  %v = load i64, ptr getelementptr (i8, ptr @g, i64 16)
  %t = trunc i64 %v to i32
  ret i32 %t
}
