!0 = !{float 2.5}
define float @src(float %x, float %y, ptr %p) {
%a = fdiv float %x, %y, !fpmath !0
store float %a, ptr %p
%b = fdiv float %x, %y
ret float %b
}
define float @tgt(float %x, float %y, ptr %p) {
%a = fdiv float %x, %y, !fpmath !0
store float %a, ptr %p
ret float %a
}
