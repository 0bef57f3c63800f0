@n = global i32 0
declare ptr @malloc(i64)
declare void @free(ptr)
define i32 @src(i32 %x, ptr %p){
%m = call ptr @malloc(i64 4)
call void @free(ptr %m) nobuiltin
ret i32 0
}
define i32 @tgt(i32 %x, ptr %p){
ret i32 0
}
