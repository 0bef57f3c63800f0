$c = comdat any
define linkonce_odr i32 @c() comdat { ret i32 1 }
define linkonce_odr i32 @d() comdat($c) { ret i32 2 }
define i32 @f() { %r = call i32 @c()
 ret i32 %r }
