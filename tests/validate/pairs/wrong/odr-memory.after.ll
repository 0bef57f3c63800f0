define linkonce_odr i32 @f(ptr readonly %p) memory(argmem: read) {
 %v = load i32, ptr %p
 ret i32 %v
}
