declare <4 x i32> @llvm.masked.load.v4i32.p0(ptr,<4 x i1>,<4 x i32>)
declare void @llvm.masked.store.v4i32.p0(<4 x i32>,ptr,<4 x i1>)
!0 = !{}
define <4 x i32> @src(ptr %p,<4 x i1> %m) {
%v = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %p,<4 x i1> %m,<4 x i32> zeroinitializer)
store i32 1, ptr %p
ret <4 x i32> %v
}
define <4 x i32> @tgt(ptr %p,<4 x i1> %m) {
%v = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %p,<4 x i1> %m,<4 x i32> zeroinitializer), !invariant.load !0
store i32 1, ptr %p
ret <4 x i32> %v
}
