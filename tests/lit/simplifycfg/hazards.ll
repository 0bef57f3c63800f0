; RUN: midend-opt -passes=simplifycfg -S %s | FileCheck %s

@pointer = global ptr null
declare void @use(i1)

; The pointer is known to be readable only where the arm runs.
; CHECK-LABEL: @stated_in_the_arm(
; CHECK: br i1 %c
; CHECK: load i32
define i32 @stated_in_the_arm(i1 %c) {
entry:
  br i1 %c, label %arm, label %join
arm:
  %p = load ptr, ptr @pointer, !dereferenceable !0, !align !0, !noundef !{}
  %v = load i32, ptr %p
  br label %join
join:
  %r = phi i32 [ %v, %arm ], [ 0, %entry ]
  ret i32 %r
}

; CHECK-LABEL: @test_reaches_the_phi_later(
; CHECK: phi i1 [ %y, %other ], [ %t, %loop ]{{$}}
define void @test_reaches_the_phi_later(i32 %x, i1 %y) {
entry:
  switch i32 %x, label %other [ i32 1, label %one
                                i32 5, label %five ]
one:
  call void @use(i1 true)
  ret void
five:
  call void @use(i1 false)
  ret void
other:
  %t = icmp eq i32 %x, 9
  br label %loop
loop:
  %p = phi i1 [ %y, %other ], [ %t, %loop ]
  call void @use(i1 %p)
  br label %loop
}

; CHECK-LABEL: @distant_earlier_store(
; CHECK: [[VALUE:%.*]] = select i1 %c, i32 %next, i32 0
; CHECK: store i32 [[VALUE]], ptr %p
define void @distant_earlier_store(ptr %p, i32 %x, i1 %c) {
entry:
  store i32 0, ptr %p
  %x1 = mul i32 %x, %x
  %x2 = mul i32 %x1, %x
  %x3 = mul i32 %x2, %x
  %x4 = mul i32 %x3, %x
  %x5 = mul i32 %x4, %x
  %x6 = mul i32 %x5, %x
  %x7 = mul i32 %x6, %x
  %x8 = mul i32 %x7, %x
  %x9 = mul i32 %x8, %x
  br i1 %c, label %arm, label %join
arm:
  %next = add i32 %x9, 1
  store i32 %next, ptr %p
  br label %join
join:
  ret void
}

!0 = !{i64 4}

; With bit 1 set and the rest undef, both comparisons are false, but a switch is undefined.
; CHECK-LABEL: @ladder_on_undef_bits(
; CHECK-NEXT: [[X:%.*]] = freeze i8 %x
; CHECK-NEXT: switch i8 [[X]], label
; CHECK-NEXT: i8 1,
; CHECK-NEXT: i8 4,
; CHECK-NEXT: i8 5,
define void @ladder_on_undef_bits(i8 %x) {
  %is1 = icmp eq i8 %x, 1
  br i1 %is1, label %one, label %not1
not1:
  %is4 = icmp eq i8 %x, 4
  br i1 %is4, label %four, label %not4
not4:
  %is5 = icmp eq i8 %x, 5
  br i1 %is5, label %one, label %done
one:
  call void @use(i1 true)
  br label %done
four:
  call void @use(i1 false)
  br label %done
done:
  ret void
}
