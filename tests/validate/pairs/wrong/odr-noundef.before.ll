define linkonce_odr i32 @f(i1 noundef %c) {
 %r = select i1 %c, i32 7, i32 undef
 ret i32 %r
}
