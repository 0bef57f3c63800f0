declare <4 x i32> @llvm.masked.load.v4i32.p0(ptr,<4 x i1>,<4 x i32>)
declare void @llvm.masked.store.v4i32.p0(<4 x i32>,ptr,<4 x i1>)

define <4 x i32> @src(ptr %p,<4 x i1> %m) {
%v = call  <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %p,<4 x i1> %m,<4 x i32> poison)
ret <4 x i32> %v
}
define <4 x i32> @tgt(ptr %p,<4 x i1> %m) {
%v = call noundef <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %p,<4 x i1> %m,<4 x i32> poison)
ret <4 x i32> %v
}
