; RUN: midend-opt -passes=argpromotion -S %s | FileCheck %s

; Two values in the place of %this would make `sret` the third parameter.
; CHECK: define internal void @method(ptr %this, ptr sret(i64) %result)
define internal void @method(ptr %this, ptr sret(i64) %result) {
  %a = load i64, ptr %this
  %second = getelementptr i8, ptr %this, i64 8
  %b = load i64, ptr %second
  %sum = add i64 %a, %b
  store i64 %sum, ptr %result
  ret void
}

define void @caller(ptr %object, ptr %result) {
  call void @method(ptr %object, ptr sret(i64) %result)
  ret void
}
