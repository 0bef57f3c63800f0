; RUN: midend-opt -passes='loop-mssa(licm)' -S %s | FileCheck %s

; After the release, the thread that is handed %p may use it.
; CHECK-LABEL: @back(
; CHECK: exit:
; CHECK-NEXT: store atomic
; CHECK-LABEL: @sink(
; CHECK: load i32
; CHECK-NEXT: fence release
@slot = global ptr null
declare noalias ptr @malloc(i64) nofree
declare i1 @test(i32) memory(none) nounwind willreturn
define void @back() {
entry:
  %p = call noalias dereferenceable(4) align 4 ptr @malloc(i64 4)
  store i32 1, ptr %p
  fence release
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%n, %latch]
  %v = load i32, ptr %p
  %c = call i1 @test(i32 %v)
  br i1 %c, label %st, label %latch
st:
  store i32 %i, ptr %p
  br label %latch
latch:
  %n = add i32 %i, 1
  %e = icmp eq i32 %n, 100
  br i1 %e, label %exit, label %loop
exit:
  store atomic ptr %p, ptr @slot monotonic, align 8
  ret void
}
declare noalias ptr @make()
define i32 @sink(i64 %k) {
entry:
  %p = call noalias ptr @make()
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%n, %loop]
  %a = getelementptr i32, ptr %p, i64 %i
  %v = load i32, ptr %a
  fence release
  %n = add i64 %i, 1
  %e = icmp eq i64 %n, %k
  br i1 %e, label %exit, label %loop
exit:
  store atomic ptr %p, ptr @slot monotonic, align 8
  ret i32 %v
}
