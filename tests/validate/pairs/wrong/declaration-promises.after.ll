declare void @g() noreturn memory(none)
@t = constant ptr @g
define void @f() { %p = load ptr, ptr @t
 call void %p()
 ret void }
