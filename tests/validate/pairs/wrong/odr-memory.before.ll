define linkonce_odr i32 @f(ptr %p) {
 %v = load i32, ptr %p
 store i32 %v, ptr %p
 ret i32 %v
}
