declare !callback !0 void @h(ptr,ptr)
!0=!{!1}
!1=!{i64 0,i64 1,i1 false}
define void @z(){
ret void
}
