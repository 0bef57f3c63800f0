target triple = "x86_64-unknown-linux-gnu"
@tab = global [64 x i32] zeroinitializer
@c = global [32 x i32] zeroinitializer
define i32 @f(ptr %px) {
e:
  %k = load i64, ptr %px, !range !0
  br label %h
h:
  %i = phi i64 [0,%e],[%i1,%l]
  %s = phi i32 [0,%e],[%s1,%l]
  %pc = getelementptr inbounds i32, ptr @c, i64 %i
  %v = load i32, ptr %pc
  %t = icmp ne i32 %v, 0
  br i1 %t, label %y, label %l
y:
  %j = add i64 %k, %i
  %p = getelementptr inbounds i32, ptr @tab, i64 %j
  %w = load i32, ptr %p
  br label %l
l:
  %a = phi i32 [0,%h],[%w,%y]
  %s1 = add i32 %s, %a
  %i1 = add nuw nsw i64 %i, 1
  %d = icmp eq i64 %i1, 32
  br i1 %d, label %x1, label %h
x1:
  ret i32 %s1
}
@big = global i64 1000000000000
define i32 @main() {
  %r = call i32 @f(ptr @big)
  ret i32 %r
}
!0 = !{i64 0, i64 16}
