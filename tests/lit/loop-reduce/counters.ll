; RUN: midend-opt -passes=loop-reduce -S %s | FileCheck %s
; RUN: midend-opt -passes=loop-reduce -lsr-complexity-limit=0 -S %s | FileCheck %s --check-prefix=FALLBACK
; RUN: midend-opt -passes=loop-reduce -debug-only=loop-reduce -disable-output %s 2>&1 | FileCheck %s --check-prefix=TRACE
; RUN: midend-opt -passes='print<iv-users>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=USERS

target triple = "x86_64-unknown-linux-gnu"

declare void @use(i64)

; The use after the loop is seen as an address, so one pointer serves all, and neither the base nor i stays alive.
; CHECK-LABEL: @base_folded(
; CHECK: loop:
; CHECK-NEXT: %counter = phi ptr [ %base, %entry ], [ %counter.next, %loop ]
; CHECK-NOT: %base
; CHECK-NOT: phi i64
; CHECK: ret i32
; USERS: IV Users for loop %loop:
; USERS-NEXT: %a = {%base,+,8}<%loop> in %v = load i32, ptr %a
; USERS-NEXT: %b = {(8 + %base),+,8}<%loop> in %w = load i32, ptr %b
; TRACE: loop %loop in @base_folded, for x86-64
; TRACE-NEXT: use 0: address %a = {%base,+,8}<%loop>
; TRACE: candidate {0,+,1}<%loop>: {{[0-9]+}}
; TRACE: present: cost
; TRACE-NEXT: best: cost {{[0-9]+}}, 1 registers
define i32 @base_folded(ptr %base) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %twice = shl i64 %i, 1
  %a = getelementptr i32, ptr %base, i64 %twice
  %v = load i32, ptr %a
  %next = add i64 %i, 1
  %more = icmp ne i32 %v, 0
  br i1 %more, label %loop, label %done
done:
  %last = shl i64 %next, 1
  %b = getelementptr i32, ptr %base, i64 %last
  %w = load i32, ptr %b
  ret i32 %w
}

; The counter that is there serves the scaled use after the loop too.
; CHECK-LABEL: @scaled_after(
; CHECK: loop:
; CHECK-NEXT: %i = phi i64 [ %start, %entry ]
; CHECK-NOT: = phi {{.*}}, [
; CHECK: ret i32
define i32 @scaled_after(ptr %bytes, ptr %words, i64 %start, i64 %stride, i64 %end) {
entry:
  br label %loop
loop:
  %i = phi i64 [ %start, %entry ], [ %next, %loop ]
  %a = getelementptr i8, ptr %bytes, i64 %i
  store i8 0, ptr %a
  %next = add i64 %i, %stride
  %more = icmp slt i64 %next, %end
  br i1 %more, label %loop, label %done
done:
  %b = getelementptr i32, ptr %words, i64 %next
  %w = load i32, ptr %b
  ret i32 %w
}

; CHECK-LABEL: @placed_once(
; CHECK: loop:
; CHECK: [[ONCE:%.*]] = add i64 %counter, 7
; CHECK-NEXT: br i1 %flag
; CHECK-NOT: , 7
; CHECK: phi i64 [ [[ONCE]], %left ], [ [[ONCE]], %right ], [ 0, %latch ]
define i64 @placed_once(i1 %flag, i1 %first, i1 %second, i1 %third) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %scaled = mul i64 %i, 24
  call void @use(i64 %scaled)
  %result = add i64 %scaled, 7
  br i1 %flag, label %left, label %right
left:
  br i1 %first, label %done, label %latch
right:
  br i1 %second, label %done, label %latch
latch:
  %next = add i64 %i, 1
  br i1 %third, label %done, label %loop
done:
  %r = phi i64 [ %result, %left ], [ %result, %right ], [ 0, %latch ]
  ret i64 %r
}

; The second loop starts from a GEP that the first loop's rewrite replaces.
; CHECK-LABEL: @later_loop(
; CHECK-NOT: phi i64
; CHECK: [[FIRST:%.*]] = phi ptr [ %base, %entry ]
; CHECK: [[OUT:%.*]] = phi ptr [ [[FIRST]]{{.*}}, %first ]
; CHECK-NOT: phi i64
; CHECK: second:
; CHECK-NEXT: phi ptr
; CHECK-NOT: mul
; CHECK: ret void
define void @later_loop(ptr %base) {
entry:
  br label %first
first:
  %i = phi i64 [ 0, %entry ], [ %i.next, %first ]
  %a = getelementptr [3 x i32], ptr %base, i64 %i
  %v = load i32, ptr %a
  %i.next = add i64 %i, 1
  %more = icmp ne i32 %v, 0
  br i1 %more, label %first, label %between
between:
  %from = getelementptr [3 x i32], ptr %base, i64 %i.next
  br label %second
second:
  %j = phi i64 [ 0, %between ], [ %j.next, %second ]
  %b = getelementptr [5 x i32], ptr %from, i64 %j
  %w = load i32, ptr %b
  %j.next = add i64 %j, 1
  %again = icmp ne i32 %w, 0
  br i1 %again, label %second, label %done
done:
  ret void
}

; CHECK-LABEL: @count_down(
; CHECK: %counter = phi i64 [ %n, %entry ]
; CHECK: %counter.next = add i64 %counter, -1
; CHECK-NEXT: icmp ne i64 %counter.next, 0
; FALLBACK-LABEL: @count_down(
; FALLBACK: icmp ne i64 %next, %n
define void @count_down(i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 0)
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @test_after_increment(
; CHECK: [[NEXT:%.*]] = add i64 %i{{[0-9]*}}, 1
; CHECK-NEXT: icmp ne i64 [[NEXT]], 100
define void @test_after_increment() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add i64 %i, 1
  %late = add i64 %i, 5
  %more = icmp ne i64 %late, 104
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @offsets_share_a_base(
; CHECK: %counter = phi ptr
; CHECK-NOT: phi
; CHECK-DAG: getelementptr i8, ptr %counter, i64 {{-?}}4
; CHECK-DAG: getelementptr i8, ptr %counter, i64 {{-?}}8
; CHECK: ret void
define void @offsets_share_a_base(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %i0 = mul i64 %i, 3
  %i1 = add i64 %i0, 1
  %i2 = add i64 %i0, 2
  %a0 = getelementptr i32, ptr %p, i64 %i0
  %a1 = getelementptr i32, ptr %p, i64 %i1
  %a2 = getelementptr i32, ptr %p, i64 %i2
  %v = load i32, ptr %a0
  store i32 %v, ptr %a1
  store i32 %v, ptr %a2
  %next = add i64 %i, 1
  %more = icmp ne i32 %v, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @nested(
; CHECK: outer:
; CHECK-NOT: mul
; CHECK: ret void
define void @nested(ptr noundef %p, i64 noundef %pitch) {
entry:
  br label %outer
outer:
  %x = phi i64 [ 0, %entry ], [ %x.next, %latch ]
  br label %inner
inner:
  %y = phi i64 [ 0, %outer ], [ %y.next, %inner ]
  %row = mul i64 %y, %pitch
  %cell = add i64 %row, %x
  %a = getelementptr i32, ptr %p, i64 %cell
  store i32 0, ptr %a
  %y.next = add i64 %y, 1
  %more = icmp ne i64 %y.next, 64
  br i1 %more, label %inner, label %latch
latch:
  %x.next = add i64 %x, 1
  %again = icmp ne i64 %x.next, 64
  br i1 %again, label %outer, label %done
done:
  ret void
}

; CHECK-LABEL: @left_alone(
; CHECK: %i = phi i64 [ 0, %entry ], [ %next, %loop ]
; CHECK-NEXT: %a = getelementptr inbounds i64, ptr %p, i64 %i
; CHECK-NEXT: store i64 %i, ptr %a
; CHECK-NEXT: %next = add nuw i64 %i, 1
; CHECK-NEXT: %more = icmp ne i64 %next, %n
define void @left_alone(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a = getelementptr inbounds i64, ptr %p, i64 %i
  store i64 %i, ptr %a
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The scaled counter comes round after 2**58 trips, and the call may end the loop: it cannot take the test.
; CHECK-LABEL: @would_wrap(
; CHECK: loop:
; CHECK: add i64 {{.*}}, {{-?}}1{{$}}
; CHECK: ret void
define void @would_wrap(i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %scaled = mul i64 %i, 192
  call void @use(i64 %scaled)
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
