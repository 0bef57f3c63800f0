declare void @unlock() nofree
define i32 @src(ptr %p) nofree {
%v = load i32, ptr %p
call void @unlock()
ret i32 %v
}
define i32 @tgt(ptr dereferenceable(4) %p) nofree {
%v = load i32, ptr %p
call void @unlock()
ret i32 %v
}
