; RUN: midend-opt -passes=loop-reduce -S %s | FileCheck %s
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare i1 @more(i64)

; After one trip the result is 0 even if %s is poison, so it is not the other counter's increment.
; CHECK-LABEL: @stride_in_start(
; CHECK: [[START:%.*]] = freeze i64 %before
; CHECK: phi i64 [ [[START]], %entry ]
define i64 @stride_in_start(i64 %s, ptr %p, i1 %again) {
entry:
  %before = sub i64 0, %s
  br label %loop
loop:
  %a = phi i64 [ %before, %entry ], [ %a.next, %loop ]
  %b = phi i64 [ 0, %entry ], [ %b.next, %loop ]
  %c = phi i1 [ %again, %entry ], [ false, %loop ]
  store i64 %a, ptr %p
  %a.next = add i64 %a, %s
  %b.next = add i64 %b, %s
  br i1 %c, label %loop, label %done
done:
  ret i64 %b
}

; The narrow counter does not depend on %x and %y.
; CHECK-LABEL: @narrow_from_wide(
; CHECK: freeze i64 %start
; CHECK-NOT: trunc i64 %{{x|y|start}}
define i32 @narrow_from_wide(i64 %x, i64 %y, ptr %p, i1 %again) {
entry:
  %start = add i64 %x, %y
  br label %loop
loop:
  %a = phi i64 [ %start, %entry ], [ %a.next, %loop ]
  %b = phi i32 [ 0, %entry ], [ %b.next, %loop ]
  %c = phi i1 [ %again, %entry ], [ false, %loop ]
  store i64 %a, ptr %p
  %a.next = add i64 %a, 1
  %b.next = add i32 %b, 1
  br i1 %c, label %loop, label %done
done:
  ret i32 %b
}

; An access of no bytes does not bound the trips: the pointer comes round after four.
; CHECK-LABEL: @empty_access(
; CHECK: [[NEXT:%.*]] = add i64 %{{.*}}, {{-?1$}}
; CHECK: icmp ne i64 [[NEXT]],
define void @empty_access(ptr noundef %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %q = phi ptr [ %p, %entry ], [ %q.next, %loop ]
  store {} zeroinitializer, ptr %q
  %q.next = getelementptr i8, ptr %q, i64 4611686018427387904
  %i.next = add i64 %i, 1
  %c = icmp ne i64 %i.next, %n
  br i1 %c, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @unreachable_use(
; CHECK: phi i64
; CHECK-NOT: phi
define void @unreachable_use(i64 %n) {
entry:
  br label %loop
loop:
  %a = phi i64 [ 0, %entry ], [ %a.next, %loop ]
  %b = phi i64 [ 0, %entry ], [ %b.next, %loop ]
  %a.next = add i64 %a, 1
  %b.next = add i64 %b, 1
  %x = call i1 @more(i64 %b)
  %c = call i1 @more(i64 %a)
  br i1 %c, label %loop, label %done
dead:
  %y = call i1 @more(i64 %b)
  %z = add i64 %b, 4
  %w = call i1 @more(i64 %z)
  br label %done
done:
  ret void
}

; The low half of the wide stride is 1 only if %x is not poison.
; CHECK-LABEL: @stride_cut_off(
; CHECK: phi i32 [ 0, %entry ]
define i32 @stride_cut_off(i64 %x, ptr %p, i1 %again) {
entry:
  %high = shl i64 %x, 32
  %s = add i64 %high, 1
  br label %loop
loop:
  %a = phi i64 [ 0, %entry ], [ %a.next, %loop ]
  %b = phi i32 [ 0, %entry ], [ %b.next, %loop ]
  %c = phi i1 [ %again, %entry ], [ false, %loop ]
  store i64 %a, ptr %p
  %a.next = add i64 %a, %s
  %b.next = add i32 %b, 1
  br i1 %c, label %loop, label %done
done:
  ret i32 %b.next
}
