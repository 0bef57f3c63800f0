target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
@g = global i64 0, align 4
define i64 @f() { %h = load i32, ptr @g, align 4
 %c = icmp eq i32 %h, 0
 br i1 %c, label %t, label %e
t:
 %v = load i64, ptr @g, align 8
 ret i64 %v
e:
 ret i64 0 }
