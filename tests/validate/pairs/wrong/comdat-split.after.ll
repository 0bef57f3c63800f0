$c = comdat any
define linkonce_odr i32 @c() comdat { ret i32 1 }
define i32 @f() { %r = call i32 @c()
 ret i32 %r }
