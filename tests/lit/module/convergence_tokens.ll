; RUN: midend-opt -O2 -S %s | FileCheck %s

declare token @llvm.experimental.convergence.entry()
declare token @llvm.experimental.convergence.loop()
declare void @together(i32) convergent
declare void @alone()

define internal void @branches(i32 %x) {
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %work, label %done
work:
  call void @alone()
  br label %done
done:
  ret void
}

define internal void @uncontrolled() {
  call void @together(i32 1)
  ret void
}

; The loop goes, but its token may not follow another convergent call in one block.
; CHECK-LABEL: define void @one_trip(
; CHECK: call void @together(i32 0)
; CHECK-NEXT: br label
; CHECK: %trip = call token
define void @one_trip() convergent {
entry:
  %all = call token @llvm.experimental.convergence.entry()
  call void @together(i32 0) [ "convergencectrl"(token %all) ]
  br label %loop
loop:
  %trip = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %all) ]
  call void @together(i32 1) [ "convergencectrl"(token %trip) ]
  br i1 false, label %loop, label %exit
exit:
  ret void
}

; Only the threads that made as many trips make the last call together.
; CHECK-LABEL: define void @idle_trips(
; CHECK: %trip = call token
; CHECK: br i1 %{{.*}}, label %loop
define void @idle_trips(i32 %n) convergent {
entry:
  %all = call token @llvm.experimental.convergence.entry()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %trip = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %all) ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  call void @together(i32 1) [ "convergencectrl"(token %trip) ]
  ret void
}

; CHECK-LABEL: define void @calls_before_tokens(
; CHECK-NEXT: entry:
; CHECK-NEXT: call {{.*}}void @branches(
; CHECK-NEXT: %all = call token
; CHECK: %i = phi
; CHECK-NEXT: call {{.*}}void @branches(
; CHECK-NEXT: %trip = call token
; CHECK-NOT: @branches
; CHECK: call {{.*}}void @uncontrolled()
define void @calls_before_tokens(i32 %n) convergent {
entry:
  call void @branches(i32 %n)
  %all = call token @llvm.experimental.convergence.entry()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @branches(i32 %i)
  %trip = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %all) ]
  call void @together(i32 %i) [ "convergencectrl"(token %trip) ]
  call void @branches(i32 %i)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  call void @uncontrolled()
  ret void
}
