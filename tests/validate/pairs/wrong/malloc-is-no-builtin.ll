declare ptr @malloc(i64)
declare void @free(ptr)
define i32 @src() "no-builtins"{
%m = call ptr @malloc(i64 4)
call void @free(ptr %m)
ret i32 0
}
define i32 @tgt() "no-builtins"{
ret i32 0
}
