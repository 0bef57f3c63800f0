@g = available_externally global [4 x i32] zeroinitializer, align 16
define void @f() {
 ret void
}
