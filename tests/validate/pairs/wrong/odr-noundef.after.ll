define linkonce_odr noundef range(i32 7, 8) i32 @f(i1 noundef %c) {
 ret i32 7
}
