; RUN: midend-opt -passes=ppc-loop-instr-form-prep -mtriple=powerpc64le -mcpu=pwr9 -S %s | FileCheck %s
; RUN: midend-opt -passes=ppc-loop-instr-form-prep -mtriple=x86_64 -S %s | not grep %%pointer

; A stride that may be poison is frozen, since the counter starts one stride early.
; CHECK-LABEL: @run_time_stride(
; CHECK: [[STEP:%.*]] = freeze i64 %stride
; CHECK: %pointer.next = getelementptr i8, ptr %pointer, i64 [[STEP]]
; CHECK-NEXT: load i8, ptr %pointer.next
define void @run_time_stride(ptr %p, i64 %stride) {
entry:
  br label %loop
loop:
  %a = phi ptr [ %p, %entry ], [ %next, %loop ]
  %v = load i8, ptr %a
  %next = getelementptr i8, ptr %a, i64 %stride
  %more = icmp ne i8 %v, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @already_prepared(
; CHECK-NOT: %pointer
; CHECK: ret void
define void @already_prepared(ptr %p) {
entry:
  br label %loop
loop:
  %a = phi ptr [ %p, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr %a, i64 8
  %v = load i64, ptr %next
  %more = icmp ne i64 %v, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; `ldu` cannot step by 3, and one access gains nothing from the DS form.
; CHECK-LABEL: @no_form(
; CHECK-NOT: %pointer
; CHECK: ret void
define void @no_form(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a = getelementptr i8, ptr %p, i64 %i
  %v = load i64, ptr %a, align 1
  %next = add i64 %i, 3
  %more = icmp ne i64 %v, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}
