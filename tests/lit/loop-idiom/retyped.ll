; RUN: midend-opt -passes=loop-idiom -S %s | FileCheck %s

; Each float is read, and its place then becomes an integer. The tags differ, but the bytes are the same.
; CHECK-LABEL: @retyped_in_place(
; CHECK-NOT: memset
define float @retyped_in_place(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %sum = phi float [0.0, %entry], [%total, %loop]
  %place = getelementptr inbounds i32, ptr %p, i64 %i
  %value = load float, ptr %place, !tbaa !3
  store i32 0, ptr %place, !tbaa !4
  %total = fadd float %sum, %value
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret float %total
}

!0 = !{!"root"}
!1 = !{!"float", !0, i64 0}
!2 = !{!"int", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
