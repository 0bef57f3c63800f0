; RUN: midend-opt -passes=inline -S %s | FileCheck %s

; Inlined, the jump would come back into a frame whose variables are in registers.
define internal i32 @attempt(ptr %buffer) {
  %again = call i32 @llvm.eh.sjlj.setjmp(ptr %buffer)
  ret i32 %again
}

; CHECK-LABEL: @caller(
; CHECK-NEXT: call i32 @attempt(
define i32 @caller(ptr %buffer) {
  %result = call i32 @attempt(ptr %buffer)
  ret i32 %result
}
