; RUN: midend-opt -passes='simplifycfg<hoist-common-insts;sink-common-insts>' -S %s | FileCheck %s

declare i32 @setjmp(ptr) returns_twice
declare void @one()
declare void @other()

; A jump comes back to the call that was made. After a merge only %c would tell which, and it may be gone by then.
; CHECK-COUNT-2: call i32 @setjmp(
define void @f(i1 %c, ptr %buffer) {
  br i1 %c, label %first, label %second
first:
  %a = call i32 @setjmp(ptr %buffer)
  call void @one()
  ret void
second:
  %b = call i32 @setjmp(ptr %buffer)
  call void @other()
  ret void
}
