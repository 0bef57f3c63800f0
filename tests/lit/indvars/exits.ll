; RUN: midend-opt -passes=indvars -S %s | FileCheck %s

declare void @use(i32)
declare void @use.pointer(ptr)
declare i1 @more()

; CHECK-LABEL: @triangle(
; CHECK-NOT: phi
; CHECK:     br i1 false
; CHECK:     mul i33
define i32 @triangle(i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %total = add i32 %sum, %i
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i32 %total
}

; After no trips the result is %start, even if the stride is poison.
; CHECK-LABEL: @unused_stride(
; CHECK: freeze i32 %stride
define i32 @unused_stride(i32 %n, i32 %start, i32 %stride) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = phi i32 [ %start, %entry ], [ %x.next, %loop ]
  %x.next = add i32 %x, %stride
  %next = add i32 %i, 1
  %again = icmp ne i32 %i, %n
  br i1 %again, label %loop, label %done
done:
  ret i32 %x
}

; CHECK-LABEL: @one_exit_of_two(
; CHECK: counted:
; CHECK-NEXT: ret i32 300
define i32 @one_exit_of_two() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %go = call i1 @more()
  br i1 %go, label %latch, label %early
latch:
  %next = add i32 %i, 3
  %again = icmp ult i32 %next, 299
  br i1 %again, label %loop, label %counted
early:
  ret i32 %i
counted:
  ret i32 %next
}

; CHECK-LABEL: @range_check(
; CHECK:      icmp ult i32 %start, %length
; CHECK-NEXT: br label %loop
define void @range_check(i32 %start, i32 %length) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %body ]
  %valid = icmp ult i32 %i, %length
  br i1 %valid, label %body, label %done
body:
  call void @use(i32 %i)
  %next = add i32 %i, -1
  %again = icmp ne i32 %i, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @counter_for_the_test_alone(
; CHECK:     getelementptr i8, ptr %base, i64 400
; CHECK-NOT: phi i32
; CHECK:     icmp ne ptr %p.next,
define void @counter_for_the_test_alone(ptr noundef %base) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %p = phi ptr [ %base, %entry ], [ %p.next, %loop ]
  call void @use.pointer(ptr %p)
  %p.next = getelementptr inbounds i32, ptr %p, i64 1
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 100
  br i1 %again, label %loop, label %done
done:
  ret void
}

; The other counter may be poison, or would reach its final value early.
; CHECK-LABEL: @no_fit_counter(
; CHECK: icmp ne i32 %next, 1000
define void @no_fit_counter(ptr %base, ptr %slot) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %p = phi ptr [ %base, %entry ], [ %p.next, %loop ]
  %small = phi i8 [ 0, %entry ], [ %small.next, %loop ]
  store i8 %small, ptr %slot
  call void @use.pointer(ptr %p)
  %p.next = getelementptr i32, ptr %p, i64 1
  %small.next = add i8 %small, 1
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 1000
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @inner_loop_may_spin(
; CHECK: icmp ne i32 %next, 40
define void @inner_loop_may_spin(i1 %stuck) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br label %wait
wait:
  br i1 %stuck, label %wait, label %latch
latch:
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, 40
  br i1 %again, label %loop, label %done
done:
  ret void
}
