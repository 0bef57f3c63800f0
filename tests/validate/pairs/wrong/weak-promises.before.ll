define weak i32 @g(ptr %p) { ret i32 0 }
@t = global ptr @g
