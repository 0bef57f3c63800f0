; The count reads as -2, and only the bounds check ends the loop.
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@a = global [22 x i32] zeroinitializer

define i32 @f(ptr %a, i64 %n, i64 %length) {
entry:
  br label %loop
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %body ]
  %scaled = mul i64 %j, 3
  %inside = icmp ult i64 %scaled, %length
  br i1 %inside, label %body, label %end
body:
  %p = getelementptr inbounds i32, ptr %a, i64 %j
  store i32 3, ptr %p
  %next = add nuw i64 %j, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %end, label %loop
end:
  %result = phi i32 [ 7, %loop ], [ 0, %body ]
  ret i32 %result
}

define i32 @main() {
  %result = call i32 @f(ptr @a, i64 -1, i64 64)
  ret i32 %result
}
