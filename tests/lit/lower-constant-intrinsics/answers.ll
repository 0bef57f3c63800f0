; RUN: midend-opt -passes=lower-constant-intrinsics -S %s | FileCheck %s

declare i1 @llvm.is.constant.i32(i32)
declare i64 @llvm.objectsize.i64.p0(ptr, i1, i1, i1)
declare void @only_for_constants()
declare void @use(i64, i64, i64, i64)

; CHECK-LABEL: @dead_arm_goes(
; CHECK-NOT: call
; CHECK: ret void
define void @dead_arm_goes(i32 %x) {
  %known = call i1 @llvm.is.constant.i32(i32 %x)
  %wide = zext i1 %known to i32
  %test = icmp ne i32 %wide, 0
  br i1 %test, label %then, label %exit
then:
  call void @only_for_constants()
  br label %exit
exit:
  ret void
}

; CHECK-LABEL: @sizes(
; CHECK: @use(i64 7, i64 4, i64 -1, i64 0)
define void @sizes(ptr %unknown, i1 %c) {
  %large = alloca [10 x i8]
  %small = alloca i32
  %inside = getelementptr i8, ptr %large, i64 3
  %either = select i1 %c, ptr %inside, ptr %small
  %most = call i64 @llvm.objectsize.i64.p0(ptr %either, i1 false, i1 true, i1 false)
  %least = call i64 @llvm.objectsize.i64.p0(ptr %either, i1 true, i1 true, i1 false)
  %any = call i64 @llvm.objectsize.i64.p0(ptr %unknown, i1 false, i1 true, i1 false)
  %none = call i64 @llvm.objectsize.i64.p0(ptr %unknown, i1 true, i1 true, i1 false)
  call void @use(i64 %most, i64 %least, i64 %any, i64 %none)
  ret void
}
