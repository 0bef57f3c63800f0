declare i32 @spec(ptr) speculatable memory(argmem: read) nounwind willreturn
; a guarded call is hoisted, and `readnone` stays on the argument
define i32 @src(ptr readnone %p, i1 noundef %c) {
  br i1 %c, label %t, label %x
t:
  %v = call i32 @spec(ptr %p)
  ret i32 %v
x:
  ret i32 0
}
define i32 @tgt(ptr readnone %p, i1 noundef %c) {
  %v = call i32 @spec(ptr %p)
  %r = select i1 %c, i32 %v, i32 0
  ret i32 %r
}
; the call is pushed through a select of pointers
define i32 @src2(ptr readnone %p, ptr %q, i1 noundef %c) {
  %s = select i1 %c, ptr %p, ptr %q
  %v = call i32 @spec(ptr %s)
  ret i32 %v
}
define i32 @tgt2(ptr readnone %p, ptr %q, i1 noundef %c) {
  %a = call i32 @spec(ptr %p)
  %b = call i32 @spec(ptr %q)
  %r = select i1 %c, i32 %a, i32 %b
  ret i32 %r
}
; control: the same promise made by the function
define void @src3(ptr %p) memory(argmem: none) { ret void }
define void @tgt3(ptr %p) memory(argmem: none) { %a = call i32 @spec(ptr %p)
  ret void }
; control: a plain load
define void @src4(ptr readnone dereferenceable(4) %p) { ret void }
define void @tgt4(ptr readnone dereferenceable(4) %p) { %a = load i32, ptr %p, align 1
  ret void }
