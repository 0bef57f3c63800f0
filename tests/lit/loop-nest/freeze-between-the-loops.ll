; RUN: midend-opt -passes=loop-interchange -S %s | midend run --seed 1 --function same - | FileCheck %s
; Inside both loops, the freeze would choose anew for each row.
; CHECK: {{^}}1{{$}}

target triple = "x86_64-unknown-linux-gnu"
@b = global [64 x [64 x i32]] zeroinitializer
@a = global [64 x i32] poison
define void @f() #0 {
entry:
  br label %o
o:
  %i = phi i64 [0, %entry], [%i1, %ol]
  %pa = getelementptr inbounds i32, ptr @a, i64 %i
  %v = load i32, ptr %pa
  %x = freeze i32 %v
  br label %h
h:
  %j = phi i64 [0, %o], [%j1, %h]
  %p = getelementptr inbounds [64 x i32], ptr @b, i64 %j, i64 %i
  store i32 %x, ptr %p
  %j1 = add nuw nsw i64 %j, 1
  %e = icmp eq i64 %j1, 64
  br i1 %e, label %ol, label %h
ol:
  %i1 = add nuw nsw i64 %i, 1
  %e2 = icmp eq i64 %i1, 64
  br i1 %e2, label %x1, label %o
x1:
  ret void
}
define i1 @same() {
  call void @f()
  %u = load i32, ptr @b
  %w = load i32, ptr getelementptr (i8, ptr @b, i64 16128)
  %r = icmp eq i32 %u, %w
  ret i1 %r
}
attributes #0 = {"target-cpu"="x86-64-v3"}
