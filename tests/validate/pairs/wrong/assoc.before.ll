@w = global i32 0
@v = internal global i32 0, section "x"
!0=!{ptr @w}
define void @z(){
ret void
}
