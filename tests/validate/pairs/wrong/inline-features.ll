target triple = "x86_64-unknown-linux-gnu"
declare void @use(<8 x float>)
define internal void @g(ptr %p) "target-features"="+avx" {
%v = load <8 x float>, ptr %p
call void @use(<8 x float> %v)
ret void
}
define void @src(ptr %p) {
call void @g(ptr %p)
ret void
}
define void @tgt(ptr %p) {
%v = load <8 x float>, ptr %p
call void @use(<8 x float> %v)
ret void
}
