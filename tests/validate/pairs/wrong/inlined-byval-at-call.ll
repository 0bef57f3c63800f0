define internal void @g(ptr %p){
 store i32 1, ptr %p
 ret void
}
define i32 @src(i32 %x, ptr %p){
call void @g(ptr byval(i32) %p)
ret i32 0
}
define i32 @tgt(i32 %x, ptr %p){
store i32 1, ptr %p
ret i32 0
}
