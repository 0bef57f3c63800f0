@g = external global i32, align 4
@t = constant ptr @g
define i32 @f() { ret i32 0 }
define i64 @low() { %p = load ptr, ptr @t
 %i = ptrtoint ptr %p to i64
 %r = and i64 %i, 15
 ret i64 %r }
