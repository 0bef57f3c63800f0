; RUN: midend-opt -passes=mldst-motion -S %s | FileCheck %s

; The store to %q is read after it in one arm, so it stays.
; CHECK: left:
; CHECK-NEXT: store i32 3, ptr %q
; CHECK: join:
; CHECK: phi i32
; CHECK: getelementptr i8, ptr %p, i64 4
; CHECK-NEXT: store i32
; CHECK-NEXT: ret
define i32 @diamond(i1 %c, ptr noalias %p, ptr %q, ptr %r) {
  br i1 %c, label %left, label %right
left:
  %a = getelementptr inbounds i8, ptr %p, i64 4
  store i32 1, ptr %a
  store i32 3, ptr %q
  %v = load i32, ptr %r
  br label %join
right:
  %b = getelementptr i8, ptr %p, i64 4
  store i32 2, ptr %b
  store i32 4, ptr %q
  br label %join
join:
  %w = phi i32 [ %v, %left ], [ 0, %right ]
  ret i32 %w
}
