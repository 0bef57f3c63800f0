; RUN: midend-opt -passes=loop-unroll -S %s | FileCheck %s
; RUN: midend-opt -passes='loop-unroll<no-runtime;no-partial;threshold=0>' -S %s | FileCheck %s --check-prefix=OFF

; OFF-NOT: {{xtraiter|%next\.[0-9]}}
; OFF-LABEL: @count_given(

declare void @effect(i64)

; CHECK-LABEL: @full(
; CHECK: @effect(i64 0)
; CHECK-NEXT: @effect(i64 1)
; CHECK-NEXT: @effect(i64 2)
; CHECK-NOT: br i1
; CHECK: ret
define void @full(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @effect(i64 %i)
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, 3
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @partial(
; CHECK-COUNT-8: store
; CHECK-NOT: store
; CHECK: br i1 {{.*}} !llvm.loop
; CHECK-NOT: store
; CHECK: ret
define void @partial(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i64, ptr %p, i64 %i
  store i64 %i, ptr %to
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, 1000
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @at_run_time(
; CHECK: %xtraiter = and i64 {{.*}}, 7
; CHECK: %niter = phi
; CHECK-COUNT-8: store
; CHECK: icmp ne i64 %xtraiter, 0
; CHECK: loop:
; CHECK: store
define void @at_run_time(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i64, ptr %p, i64 %i
  store i64 %i, ptr %to
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @with_a_call(
; CHECK: @effect
; CHECK-NOT: @effect
; CHECK: ret
define void @with_a_call(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @effect(i64 %i)
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @disabled(
; CHECK: store
; CHECK-NOT: store
; CHECK: ret
define void @disabled(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i64, ptr %p, i64 %i
  store i64 %i, ptr %to
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, 3
  br i1 %stays, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

; Three divides nothing that is known, so each copy keeps its test.
; CHECK-LABEL: @count_given(
; CHECK: @effect
; CHECK: br i1
; CHECK: @effect
; CHECK: br i1
; CHECK: @effect
; CHECK: br i1 {{.*}} !llvm.loop [[ID:![0-9]+]]
define void @count_given(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @effect(i64 %i)
  %next = add i64 %i, 1
  %stays = icmp ne i64 %next, %n
  br i1 %stays, label %loop, label %done, !llvm.loop !2
done:
  ret void
}

; CHECK: [[ID]] = distinct !{[[ID]], [[PROGRESS:![0-9]+]], !
; CHECK: [[PROGRESS]] = !{!"llvm.loop.mustprogress"}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
!2 = distinct !{!2, !3, !4}
!3 = !{!"llvm.loop.unroll.count", i32 3}
!4 = !{!"llvm.loop.mustprogress"}
