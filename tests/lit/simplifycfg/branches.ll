; RUN: midend-opt -passes='simplifycfg<switch-to-lookup;hoist-common-insts;sink-common-insts>' -S %s | FileCheck %s
declare void @sink(i32)
declare void @quiet() nounwind
declare i32 @personality(...)

; CHECK: @switch.table.table = private unnamed_addr constant [4 x i32] [i32 7, i32 -3, i32 0, i32 90]

; CHECK-LABEL: @to_select(
; CHECK: select i1 %c, i32 %y, i32 %x
; CHECK-NOT: br
define i32 @to_select(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %end
then:
  %y = add i32 %x, 1
  br label %end
end:
  %r = phi i32 [ %y, %then ], [ %x, %entry ]
  ret i32 %r
}

; CHECK-LABEL: @division_stays_guarded(
; CHECK: br i1 %c
; CHECK: udiv
define i32 @division_stays_guarded(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %end
then:
  %y = udiv i32 1, %x
  br label %end
end:
  %r = phi i32 [ %y, %then ], [ 0, %entry ]
  ret i32 %r
}

; %b may be poison when %a is false, so the two are joined by a select and not by `and`.
; CHECK-LABEL: @short_circuit(
; CHECK: select i1 %a, i1 %b, i1 false
define void @short_circuit(i1 %a, i1 %b) {
entry:
  br i1 %a, label %second, label %end
second:
  br i1 %b, label %then, label %end
then:
  call void @sink(i32 1)
  br label %end
end:
  ret void
}

; CHECK-LABEL: @chain(
; CHECK: switch i32 %x
; CHECK-NEXT: i32 1, label %one
; CHECK-NEXT: i32 5, label %five
define void @chain(i32 noundef %x) {
entry:
  %a = icmp eq i32 %x, 1
  br i1 %a, label %one, label %next
next:
  %b = icmp eq i32 %x, 5
  br i1 %b, label %five, label %end
one:
  call void @quiet()
  br label %end
five:
  call void @sink(i32 5)
  br label %end
end:
  ret void
}

; CHECK-LABEL: @table(
; CHECK: icmp ult i32 %switch.tableidx, 4
; CHECK: load i32
define i32 @table(i32 %x) {
entry:
  switch i32 %x, label %end [ i32 10, label %a  i32 11, label %b  i32 13, label %c ]
a:
  br label %end
b:
  br label %end
c:
  br label %end
end:
  %r = phi i32 [ 0, %entry ], [ 7, %a ], [ -3, %b ], [ 90, %c ]
  ret i32 %r
}

; CHECK-LABEL: @common_code(
; CHECK: [[V:%.*]] = select i1 %c, i32 1, i32 2
; CHECK-NEXT: call void @sink(i32 [[V]])
; CHECK-NEXT: ret void
define void @common_code(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @quiet()
  call void @sink(i32 1)
  br label %end
right:
  call void @quiet()
  call void @sink(i32 2)
  br label %end
end:
  ret void
}

; The call may not return, so the path into `unreachable` is a real one.
; CHECK-LABEL: @call_before_unreachable(
; CHECK: call void @sink(i32 1)
; CHECK-NEXT: unreachable
define void @call_before_unreachable(i1 %c) {
entry:
  br i1 %c, label %fail, label %end
fail:
  call void @sink(i32 1)
  unreachable
end:
  ret void
}

; CHECK-LABEL: @empty_cleanup(
; CHECK: call void @sink(i32 1)
; CHECK-NOT: landingpad
define void @empty_cleanup() personality ptr @personality {
  invoke void @sink(i32 1) to label %end unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
end:
  ret void
}

; CHECK-LABEL: @deoptimize_keeps_its_return(
; CHECK-COUNT-2: ret void
define void @deoptimize_keeps_its_return(i1 %c) {
  br i1 %c, label %slow, label %end
slow:
  call void (...) @llvm.experimental.deoptimize.isVoid() [ "deopt"() ]
  ret void
end:
  ret void
}
declare void @llvm.experimental.deoptimize.isVoid(...)
