
define i8 @src(ptr noalias writable dereferenceable(4) %p) {
%q = getelementptr i8, ptr %p, i64 8192
%t = alloca i8
call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %q, i64 1, i1 false)

%v = load i8, ptr %t
ret i8 %v
}
define i8 @tgt(ptr noalias writable dereferenceable(4) %p) {
%q = getelementptr i8, ptr %p, i64 8192
%t = alloca i8
call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %q, i64 1, i1 false)
call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %t, i64 1, i1 false)
%v = load i8, ptr %t
ret i8 %v
}
