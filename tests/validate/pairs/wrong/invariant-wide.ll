!0 = !{}
define <2 x i32> @src(ptr noundef %p) {
%q = getelementptr inbounds i8, ptr %p, i64 4
store i32 7, ptr %q
%a = load i32, ptr %p, !invariant.load !0
%b = load i32, ptr %q
%x = insertelement <2 x i32> poison, i32 %a, i32 0
%y = insertelement <2 x i32> %x, i32 %b, i32 1
ret <2 x i32> %y
}
define <2 x i32> @tgt(ptr noundef %p) {
%q = getelementptr inbounds i8, ptr %p, i64 4
store i32 7, ptr %q
%y = load <2 x i32>, ptr %p, align 4, !invariant.load !0
ret <2 x i32> %y
}
