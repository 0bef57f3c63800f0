target triple = "x86_64-unknown-linux-gnu"
@c = global [16 x i32] [i32 10,i32 1,i32 1,i32 1,i32 1,i32 1,i32 1,i32 1,i32 1,i32 1,i32 1,i32 1,i32 1,i32 1,i32 1,i32 1]
define i32 @f() {
e:
  br label %h
h:
  %i = phi i64 [0,%e],[%i1,%h]
  %s = phi i32 [0,%e],[%s1,%h]
  %pc = getelementptr inbounds i32, ptr @c, i64 %i
  %v = load i32, ptr %pc
  %s1 = call range(i32 5, 100) i32 @llvm.smax.i32(i32 %s, i32 %v)
  %i1 = add nuw nsw i64 %i, 1
  %d = icmp eq i64 %i1, 16
  br i1 %d, label %x1, label %h
x1:
  ret i32 %s1
}
