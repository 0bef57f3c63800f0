@g = global i32 0
; @get(p) returns *p if that is not zero, and else @g.
declare i32 @get(ptr) memory(read) nounwind willreturn speculatable
define i32 @src(ptr noundef %p) {
  %x = call i32 @get(ptr %p) memory(argmem: read)
  store i32 0, ptr %p
  %y = call i32 @get(ptr %p)
  %r = add i32 %x, %y
  ret i32 %r
}
define i32 @tgt(ptr noundef %p) {
  %x = call i32 @get(ptr %p) memory(argmem: read)
  store i32 0, ptr %p
  %y = call i32 @get(ptr %p) memory(argmem: read)
  %r = add i32 %x, %y
  ret i32 %r
}
