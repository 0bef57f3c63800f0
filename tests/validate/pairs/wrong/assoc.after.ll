@w = global i32 0
@v = internal global i32 0, section "x", !associated !0
!0=!{ptr @w}
define void @z(){
ret void
}
