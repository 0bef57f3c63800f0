
@a = global i32 0
define void @z(){
ret void
}
