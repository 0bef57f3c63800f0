; RUN: midend-opt -passes='cgscc(devirt<4>(inline,function(sroa)))' -S %s | FileCheck %s
; RUN: midend-opt -O2 -S %s | FileCheck %s

define internal i32 @seven() {
  ret i32 7
}

define internal i32 @through(ptr %object) {
  %method = load ptr, ptr %object
  %result = call i32 %method()
  ret i32 %result
}

; CHECK-LABEL: @main(
; CHECK-NOT: call
; CHECK: ret i32 7
define i32 @main() {
  %object = alloca ptr
  store ptr @seven, ptr %object
  %result = call i32 @through(ptr %object)
  ret i32 %result
}
