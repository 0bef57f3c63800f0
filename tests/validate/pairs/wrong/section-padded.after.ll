@g = global i32 0, section "tab", align 16
@h = global i32 1, section "tab", align 16
define void @f() {
ret void
}
