@g = linkonce_odr global [4 x i32] zeroinitializer, align 4
define void @f() {
 ret void
}
