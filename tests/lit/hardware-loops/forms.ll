; RUN: midend-opt -passes='hardware-loops<force-hardware-loops>' -S %s | FileCheck %s --check-prefixes=CHECK,SET,FORCED
; RUN: midend-opt -passes='hardware-loops<force-hardware-loops;force-hardware-loop-phi;hardware-loop-decrement=4>' -S %s | FileCheck %s --check-prefix=START
; RUN: midend-opt -passes='hardware-loops<force-hardware-loops;force-hardware-loop-guard;force-nested-hardware-loop>' -S %s | FileCheck %s --check-prefix=TEST
; RUN: midend-opt -passes='hardware-loops<force-hardware-loops;force-hardware-loop-guard;force-hardware-loop-phi>' -S %s | FileCheck %s --check-prefix=BOTH
; RUN: midend-opt -passes=hardware-loops -force-hardware-loops=true -S %s | FileCheck %s --check-prefixes=CHECK,SET,FORCED
; RUN: midend-opt -passes=hardware-loops -mtriple=powerpc64le -S %s | FileCheck %s --check-prefixes=CHECK,POWER
; RUN: midend-opt -passes=hardware-loops -mtriple=x86_64 -S %s | not grep llvm.loop.decrement

declare void @call()

; CHECK-LABEL: @guarded(
; SET: call void @llvm.set.loop.iterations.i32(i32 %n)
; POWER: call void @llvm.set.loop.iterations.i64(
; CHECK-NOT: phi
; CHECK: [[STAY:%.*]] = call i1 @llvm.loop.decrement.i{{32|64}}(i{{32|64}} 1)
; CHECK-NEXT: br i1 [[STAY]], label %loop, label
; TEST-LABEL: @guarded(
; TEST: [[ENTER:%.*]] = call i1 @llvm.test.set.loop.iterations.i32(i32 %n)
; TEST-NEXT: br i1 [[ENTER]], label %loop.preheader, label %done
; BOTH-LABEL: @guarded(
; BOTH: call { i32, i1 } @llvm.test.start.loop.iterations.i32(i32 %n)
; BOTH: call i32 @llvm.loop.decrement.reg.i32(i32 %remaining, i32 1)
define void @guarded(ptr %p, i32 noundef %n) {
entry:
  %none = icmp eq i32 %n, 0
  br i1 %none, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 0, ptr %p
  %next = add i32 %i, 1
  %last = icmp eq i32 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret void
}

; With n at zero there are 2**32 trips.
; CHECK-LABEL: @may_not_fit(
; FORCED-NOT: loop.iterations
; POWER: set.loop.iterations.i64
; CHECK: ret void
define void @may_not_fit(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 0, ptr %p
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @nest(
; CHECK: outer:
; CHECK: set.loop.iterations.i{{32|64}}(i{{32|64}} 10)
; CHECK: br i1 %again
; START-LABEL: @nest(
; START: [[FIRST:%.*]] = call i32 @llvm.start.loop.iterations.i32(i32 40)
; START: %remaining = phi i32 {{.*}}[ [[FIRST]], %outer ]
; START: %remaining.next = call i32 @llvm.loop.decrement.reg.i32(i32 %remaining, i32 4)
; TEST-LABEL: @nest(
; TEST: set.loop.iterations.i32(i32 20)
; TEST: set.loop.iterations.i32(i32 10)
define void @nest(ptr %p) {
entry:
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  br label %inner
inner:
  %j = phi i32 [ 0, %outer ], [ %j.next, %inner ]
  store i32 0, ptr %p
  %j.next = add i32 %j, 1
  %more = icmp ult i32 %j.next, 10
  br i1 %more, label %inner, label %latch
latch:
  %i.next = add i32 %i, 1
  %again = icmp ult i32 %i.next, 20
  br i1 %again, label %outer, label %done
done:
  ret void
}

; PowerPC's back end keeps the count across a call.
; CHECK-LABEL: @calls(
; FORCED-NOT: loop.iterations
; POWER: set.loop.iterations
; CHECK: ret void
define void @calls() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @call()
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @clobbers(
; CHECK-NOT: loop.iterations
; CHECK: ret void
define void @clobbers() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void asm sideeffect "", "~{ctr}"()
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The test is not made on every trip.
; CHECK-LABEL: @skipped_test(
; CHECK-NOT: loop.iterations
; CHECK: ret void
define void @skipped_test(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %flag = load volatile i1, ptr %p
  br i1 %flag, label %test, label %latch
test:
  %last = icmp eq i32 %i, 100
  br i1 %last, label %done, label %latch
latch:
  %next = add i32 %i, 1
  br label %loop
done:
  ret void
}
