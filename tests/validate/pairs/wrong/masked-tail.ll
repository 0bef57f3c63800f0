declare <4 x i32> @llvm.masked.load.v4i32.p0(ptr,<4 x i1>,<4 x i32>)
declare void @llvm.masked.store.v4i32.p0(<4 x i32>,ptr,<4 x i1>)

define <4 x i32> @src(<4 x i32> %x,<4 x i1> %m) {
%a = alloca <4 x i32>
store <4 x i32> zeroinitializer, ptr %a
 call void @llvm.masked.store.v4i32.p0(<4 x i32> %x, ptr align 4 %a,<4 x i1> %m)
%v = load <4 x i32>, ptr %a
ret <4 x i32> %v
}
define <4 x i32> @tgt(<4 x i32> %x,<4 x i1> %m) {
%a = alloca <4 x i32>
store <4 x i32> zeroinitializer, ptr %a
tail call void @llvm.masked.store.v4i32.p0(<4 x i32> %x, ptr align 4 %a,<4 x i1> %m)
%v = load <4 x i32>, ptr %a
ret <4 x i32> %v
}
