@g = global i32 0, section "tab", align 4
@h = global i32 1, section "tab", align 4
define void @f() {
ret void
}
