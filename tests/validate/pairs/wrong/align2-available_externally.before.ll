@g = available_externally global [4 x i32] zeroinitializer, align 4
define void @f() {
 ret void
}
