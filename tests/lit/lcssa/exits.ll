; RUN: midend-opt -passes=lcssa -S %s | FileCheck %s

declare i1 @more()

; CHECK-LABEL: @two_exits(
; CHECK: early:
; CHECK-NEXT: [[EARLY:%.*]] = phi i1 [ %first, %head ]
; CHECK: late:
; CHECK-NEXT: [[LATE:%.*]] = phi i1 [ %first, %latch ]
; CHECK: join:
; CHECK-NEXT: [[JOIN:%.*]] = phi i1 [ [[EARLY]], %early ], [ [[LATE]], %late ]
; CHECK-NEXT: ret i1 [[JOIN]]
define i1 @two_exits() {
entry:
  br label %head
head:
  %first = call i1 @more()
  br i1 %first, label %latch, label %early
latch:
  %second = call i1 @more()
  br i1 %second, label %head, label %late
early:
  br label %join
late:
  br label %join
join:
  ret i1 %first
}

; CHECK-LABEL: @through_two_levels(
; CHECK: [[INNER:%.*]] = phi i1 [ %value, %inner ]
; CHECK: [[OUTER:%.*]] = phi i1 [ [[INNER]], %latch ]
; CHECK-NEXT: ret i1 [[OUTER]]
define i1 @through_two_levels(i1 %c) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  %value = call i1 @more()
  br i1 %value, label %inner, label %latch
latch:
  br i1 %c, label %outer, label %done
done:
  ret i1 %value
}
