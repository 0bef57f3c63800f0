declare i32 @abs(i32)
define internal i32 @g() "no-builtins" {
%v = call i32 @abs(i32 -3)
ret i32 %v
}
define i32 @src() {
%v = call i32 @g()
ret i32 %v
}
define i32 @tgt() {
ret i32 3
}
