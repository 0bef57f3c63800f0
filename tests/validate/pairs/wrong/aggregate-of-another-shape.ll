declare void @take({<2 x float>})
declare {<2 x float>} @give()
define void @src_arg(float %a, float %b) {
 %v = insertelement <2 x float> poison, float %a, i32 0
 %w = insertelement <2 x float> %v, float %b, i32 1
 %s = insertvalue {<2 x float>} poison, <2 x float> %w, 0
 call void @take({<2 x float>} %s)
 ret void }
define void @tgt_arg(float %a, float %b) {
 %v = insertvalue {float, float} poison, float %a, 0
 %s = insertvalue {float, float} %v, float %b, 1
 call void @take({float, float} %s)
 ret void }
define float @src_result() {
 %s = call {<2 x float>} @give()
 %v = extractvalue {<2 x float>} %s, 0
 %r = extractelement <2 x float> %v, i32 1
 ret float %r }
define float @tgt_result() {
 %s = call {float, float} @give()
 %r = extractvalue {float, float} %s, 1
 ret float %r }
define {<2 x float>} @src_signature() { ret {<2 x float>} {<2 x float> <float 1.0, float 2.0>} }
define {float, float} @tgt_signature() { ret {float, float} {float 1.0, float 2.0} }
