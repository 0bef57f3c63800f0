declare i32 @a() 
!0 = !{ptr @a}
define i32 @src(ptr %f, ptr %g) {
%x = call i32 %f() memory(none) nounwind willreturn, !callees !0
%y = call i32 %g() memory(none) nounwind willreturn
%r = add i32 %x, %y
ret i32 %r
}
define i32 @tgt(ptr %f, ptr %g) {
%x = call i32 %f() memory(none) nounwind willreturn, !callees !0
%y = call i32 %g() memory(none) nounwind willreturn, !callees !0
%r = add i32 %x, %y
ret i32 %r
}
