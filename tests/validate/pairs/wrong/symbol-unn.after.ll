@a = internal unnamed_addr constant i32 1
@b = internal unnamed_addr constant i32 1
@p = global ptr @a
@q = global ptr @b
define i32 @f(){
 ret i32 0
}
