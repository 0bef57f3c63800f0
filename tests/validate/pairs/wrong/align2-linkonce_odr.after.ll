@g = linkonce_odr global [4 x i32] zeroinitializer, align 16
define void @f() {
 ret void
}
