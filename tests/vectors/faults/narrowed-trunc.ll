target triple = "x86_64-unknown-linux-gnu"
@a = global [4096 x i32] zeroinitializer
@w = global [4096 x i32] zeroinitializer
@o = global [64 x i8] zeroinitializer
define i8 @f() {
e:
  br label %h
h:
  %i = phi i64 [0,%e],[%i1,%l]
  %pi = getelementptr inbounds i32, ptr @w, i64 %i
  %vi = load i32, ptr %pi
  br label %g
g:
  %j = phi i64 [0,%h],[%j1,%g]
  %s = phi float [0.0,%h],[%s1,%g]
  %p = getelementptr inbounds i32, ptr @a, i64 %j
  %v = load i32, ptr %p
  %x0 = add i32 %v, %vi
  %x = add i32 %x0, -5
  %g0 = sitofp i32 %v to float
  %g1 = fdiv float %g0, 3.0
  %g2 = fdiv float %g1, 3.0
  %g3 = fdiv float %g2, 3.0
  %fw = sitofp i32 %vi to float
  %fv = fmul float %g3, %fw
  %s1 = fadd reassoc float %s, %fv
  %j1 = add nuw nsw i64 %j, 1
  %d = icmp eq i64 %j1, 4096
  br i1 %d, label %l, label %g
l:
  %t = trunc nsw i32 %x to i8
  %fi0 = fptosi float %s1 to i128
  %fi = trunc i128 %fi0 to i8
  %u = add i8 %t, %fi
  %po = getelementptr inbounds i8, ptr @o, i64 %i
  store i8 %u, ptr %po
  %i1 = add nuw nsw i64 %i, 1
  %d2 = icmp eq i64 %i1, 64
  br i1 %d2, label %z, label %h
z:
  %r = load i8, ptr @o
  ret i8 %r
}
