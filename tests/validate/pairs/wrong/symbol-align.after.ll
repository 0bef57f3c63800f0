@g = global [16 x i8] zeroinitializer
define i32 @f(){
 ret i32 0
}
