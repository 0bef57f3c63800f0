; RUN: midend-opt -passes=sroa -S %s | FileCheck %s

declare void @use(i1)

; CHECK-LABEL: @copy_keeps_every_bit(
; CHECK: [[BYTE:%.*]] = load i8, ptr %from
; CHECK: store i8 [[BYTE]], ptr %to
define void @copy_keeps_every_bit(ptr %from, ptr %to, i1 %is_flag) {
  %slot = alloca i8
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %from, i64 1, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %slot, i64 1, i1 false)
  br i1 %is_flag, label %read, label %done
read:
  %flag = load i1, ptr %slot
  call void @use(i1 %flag)
  br label %done
done:
  ret void
}

; Poison in %a must not reach the result.
; CHECK-LABEL: @inner_copy_keeps_fields_apart(
; CHECK-NEXT: ret i32 %b
define i32 @inner_copy_keeps_fields_apart(i32 %a, i32 %b) {
  %slot = alloca [4 x i32]
  %second = getelementptr i8, ptr %slot, i64 4
  %third = getelementptr i8, ptr %slot, i64 8
  %fourth = getelementptr i8, ptr %slot, i64 12
  store i32 %a, ptr %slot
  store i32 %b, ptr %second
  call void @llvm.memcpy.p0.p0.i64(ptr %third, ptr %slot, i64 8, i1 false)
  %r = load i32, ptr %fourth
  ret i32 %r
}
