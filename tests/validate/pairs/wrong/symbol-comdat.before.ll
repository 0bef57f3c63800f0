$g = comdat any
@g = global i32 0, comdat
define i32 @f(){
 ret i32 0
}
