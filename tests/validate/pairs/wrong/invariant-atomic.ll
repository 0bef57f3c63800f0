!0 = !{}
define i32 @src(ptr %p) {
store i32 1, ptr %p
%v = load atomic i32, ptr %p unordered, align 4
store i32 2, ptr %p
ret i32 %v
}
define i32 @tgt(ptr %p) {
store i32 1, ptr %p
%v = load atomic i32, ptr %p unordered, align 4, !invariant.load !0
store i32 2, ptr %p
ret i32 %v
}
