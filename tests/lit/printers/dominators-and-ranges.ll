; RUN: midend-opt -passes='print<domtree>,print<postdomtree>,print<lazy-value-info>' -disable-output %s 2>&1 | FileCheck %s

; CHECK-LABEL: {{^}}DominatorTree for function: count
; CHECK: [1] %entry {0,5} [0]
; CHECK-NEXT: [2] %loop {1,4} [1]
; CHECK-NEXT: [3] %done {2,3} [2]
; CHECK-NEXT: Roots: %entry
; CHECK-LABEL: PostDominatorTree for function: count
; CHECK: [2] %done
; CHECK-NEXT: [3] %loop
; CHECK-NEXT: [4] %entry
; CHECK-LABEL: LVI for function 'count':
; CHECK: '  %i = phi {{.*}}' in BB: '%loop' is: constantrange<0, 100>
; CHECK: '  %next = add {{.*}}' in BB: '%done' is: constantrange<100, 101>
define void @count() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  %go = icmp slt i32 %next, 100
  br i1 %go, label %loop, label %done
done:
  ret void
}
