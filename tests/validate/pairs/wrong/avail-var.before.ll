@x = available_externally global i32 0, align 4
define void @f() {
 ret void
}
