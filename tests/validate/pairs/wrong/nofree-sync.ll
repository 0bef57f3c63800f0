declare void @unlock() nofree
define i32 @src(ptr %p, i1 noundef %c) {
store i32 0, ptr %p
call void @unlock()
br i1 %c, label %a, label %b
a:
%v = load i32, ptr %p
ret i32 %v
b:
ret i32 0
}
define i32 @tgt(ptr %p, i1 noundef %c) {
store i32 0, ptr %p
call void @unlock()
%v = load i32, ptr %p
%r = select i1 %c, i32 %v, i32 0
ret i32 %r
}
