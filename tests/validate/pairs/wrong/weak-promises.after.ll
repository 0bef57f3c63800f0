define weak i32 @g(ptr captures(none) %p) memory(none) nounwind { ret i32 0 }
@t = global ptr @g
