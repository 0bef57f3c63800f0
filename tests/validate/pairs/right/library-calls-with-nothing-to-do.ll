declare i64 @strlen(ptr)
declare i32 @memcmp(ptr, ptr, i64)

define i1 @src(ptr %text, i64 %size) {
  %order = call i32 @memcmp(ptr %text, ptr %text, i64 %size)
  %same = icmp eq i32 %order, 0
  %length = call i64 @strlen(ptr %text)
  %filled = icmp ne i64 %length, 0
  %both = and i1 %same, %filled
  ret i1 %both
}

define i1 @tgt(ptr %text, i64 %size) {
  %first = load i8, ptr %text
  %filled = icmp ne i8 %first, 0
  ret i1 %filled
}
