; RUN: midend-opt -passes=loop-simplify -S %s | FileCheck %s
; RUN: midend-opt -passes='print<loops>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=LOOPS

declare void @may_throw()
declare i32 @personality(...)

; LOOPS-LABEL: Loop info for function 'two_latches':
; LOOPS-NEXT: Loop at depth 1 containing: %head<header><latch>,%more<latch><exiting>
; CHECK-LABEL: @two_latches(
; CHECK: head.preheader:
; CHECK: %i = phi i32 [ 0, %head.preheader ], [ %i.ph, %head.backedge ]
; CHECK: br i1 %d, label %head.backedge, label %done.loopexit{{$}}
; CHECK: head.backedge:
; CHECK: br label %head, !llvm.loop
define void @two_latches(i1 %c, i1 %d) {
entry:
  br i1 %c, label %head, label %done
head:
  %i = phi i32 [ 0, %entry ], [ 1, %head ], [ 2, %more ]
  br i1 %c, label %head, label %more, !llvm.loop !0
more:
  br i1 %d, label %head, label %done, !llvm.loop !0
done:
  ret void
}

; CHECK-LABEL: @shared_landing_pad(
; CHECK: unwind label %pad.split-lp
; CHECK: unwind label %pad.loopexit
; CHECK: pad:
; CHECK-DAG: %where = phi i32
; CHECK-DAG: = phi { ptr, i32 }
; CHECK-NOT: landingpad
; CHECK: resume
define void @shared_landing_pad() personality ptr @personality {
entry:
  invoke void @may_throw() to label %head unwind label %pad
head:
  invoke void @may_throw() to label %head unwind label %pad
pad:
  %where = phi i32 [ 0, %entry ], [ 1, %head ]
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
}

; An edge that follows an address cannot be split.
; CHECK-LABEL: @computed_entry(
; CHECK-NOT: preheader
; CHECK: ret void
define void @computed_entry(ptr %to, i1 %c) {
entry:
  indirectbr ptr %to, [label %head, label %done]
head:
  br i1 %c, label %head, label %done
done:
  ret void
}

; LOOPS-LABEL: Loop info for function 'irreducible':
; LOOPS-NOT: Loop at
define void @irreducible(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  br label %right
right:
  br label %left
}

!0 = distinct !{!0}
