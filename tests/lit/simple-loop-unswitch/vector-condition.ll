; RUN: midend-opt -passes='simple-loop-unswitch<nontrivial>' -S %s | FileCheck %s

; No branch can take a vector.
; CHECK: select <2 x i1> %c
declare void @use(<2 x ptr>)
define void @f(<2 x i1> %c, ptr %p, <2 x i64> %a, i64 %n) {
e:
  br label %l
l:
  %i = phi i64 [0,%e],[%j,%l]
  %v = phi <2 x i64> [zeroinitializer,%e],[%w,%l]
  %s = select <2 x i1> %c, <2 x i64> %v, <2 x i64> %a
  %g = getelementptr i32, ptr %p, <2 x i64> %s
  call void @use(<2 x ptr> %g)
  %w = add <2 x i64> %v, splat (i64 1)
  %j = add i64 %i, 1
  %d = icmp eq i64 %j, %n
  br i1 %d, label %x, label %l
x:
  ret void
}
