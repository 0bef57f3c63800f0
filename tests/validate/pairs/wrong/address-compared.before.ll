@a = internal constant i32 1
@b = internal constant i32 1
define i1 @f(i1 %c) { %p = select i1 %c, ptr @a, ptr @b
 %r = icmp eq ptr %p, @a
 ret i1 %r }
