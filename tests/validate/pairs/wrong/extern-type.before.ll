@g = external global i32
define void @f() {
 ret void
}
