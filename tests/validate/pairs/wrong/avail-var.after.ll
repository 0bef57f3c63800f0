@x = external constant i32, align 64
define void @f() {
 ret void
}
