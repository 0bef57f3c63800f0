@count = global i32 0

define internal ptr @malloc(i64 %size) {
  store i32 1, ptr @count
  ret ptr null
}

define i32 @src() {
  %m = call ptr @malloc(i64 4)
  ret i32 0
}

define i32 @tgt() {
  ret i32 0
}
