@g = external global [4 x i32]
define void @f() {
 ret void
}
