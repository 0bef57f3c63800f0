@g = global [16 x i8] zeroinitializer, align 64
define i32 @f(){
 ret i32 0
}
