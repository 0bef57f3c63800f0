; RUN: midend-opt -passes=correlated-propagation -S %s | FileCheck %s
; In %then25 the branch makes %v11 true. Once %a0 has fewer uses the assumption is found, which makes it false.
; Neither answer is stale, since the block never runs.

; CHECK-LABEL: @f(
; CHECK: call void @show.i1(i1 false)
; CHECK: ret i64 0

define i64 @f(i64 %a0, i1 %a1) {
entry:
  %v3 = icmp ne i64 %a0, 0
  call void @llvm.assume(i1 %v3)
  %v4 = icmp ne i64 %a0, 0
  %v5 = icmp ne i64 %a0, 0
  call void @show.i1(i1 %v5)
  %v6 = trunc i64 %a0 to i32
  %v7 = zext i32 %v6 to i64
  %v8 = or i64 %a0, %a0
  %v9 = icmp ult i64 %a0, 1
  %v10 = icmp ult i64 %v8, 5014929632374806624
  %v11 = select i1 %v9, i1 %v10, i1 false
  %v12 = zext i32 %v6 to i64
  call void @show.i64(i64 %v12)
  %v15 = trunc i64 %v8 to i1
  %v16 = sub i1 %v15, %v15
  %v17 = zext i1 %v16 to i64
  %v18 = zext i1 %v16 to i64
  %v20 = and i64 %v17, %a0
  %v21 = zext i1 %v16 to i64
  br i1 %v11, label %then25, label %else26

then25:
  %v27 = zext i1 %v11 to i8
  br label %join24

else26:
  %v31 = select i1 %v9, i1 %v10, i1 false
  call void @show.i1(i1 %v31)
  %v32 = call i64 @llvm.ctpop.i64(i64 %a0)
  %v33 = ashr i64 %v8, 39
  %v34 = shl i64 %v33, 39
  br i1 %v31, label %then36, label %join35

then36:
  %v37 = icmp ne i64 %a0, 0
  call void @show.i1(i1 %v37)
  br label %join35

join35:
  %v40 = icmp ne i64 %a0, 0
  %v52 = and i64 0, %v33
  br label %join24

join24:
  %v59 = zext i32 %v6 to i64
  call void @show.i64(i64 %v59)
  %v60 = trunc i64 %v12 to i32
  %v61 = mul i32 %v6, 0
  %v62 = sext i32 %v61 to i64
  %v63 = mul i32 %v6, 0
  call void @show.i32(i32 %v63)
  ret i64 0
}

declare void @llvm.assume(i1 noundef) #0

declare void @show.i1(i1) #1

declare void @show.i64(i64) #1

declare i64 @llvm.ctpop.i64(i64) #2

declare void @show.i32(i32) #1

attributes #0 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write) }
attributes #1 = { nounwind willreturn memory(inaccessiblemem: readwrite) }
attributes #2 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
