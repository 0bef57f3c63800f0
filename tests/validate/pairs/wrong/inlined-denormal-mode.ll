define internal float @g(float %a) "denormal-fp-math"="preserve-sign,preserve-sign" {
 %r = fadd float %a, %a
 ret float %r
}
define i32 @src(i32 %x, ptr %p){
%a = load float, ptr %p
%r = call float @g(float %a)
store float %r, ptr %p
ret i32 0
}
define i32 @tgt(i32 %x, ptr %p){
%a = load float, ptr %p
%r = fadd float %a, %a
store float %r, ptr %p
ret i32 0
}
