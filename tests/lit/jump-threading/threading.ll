; RUN: midend-opt -passes=jump-threading -S %s | FileCheck %s

declare void @left()
declare void @right()
declare void @use(i32)
declare i1 @more()
declare void @together() convergent
declare void @once() noduplicate
declare void @llvm.experimental.noalias.scope.decl(metadata)

; CHECK-LABEL: @flag(
; CHECK: br i1 %c
; CHECK-NOT: br i1
; CHECK-DAG: ret i32 1
; CHECK-DAG: ret i32 2
define i32 @flag(i1 %c) {
entry:
  br i1 %c, label %a, label %b
a:
  call void @left()
  br label %join
b:
  call void @right()
  br label %join
join:
  %code = phi i8 [ 3, %a ], [ 0, %b ]
  %wide = zext i8 %code to i32
  %set = icmp ne i32 %wide, 0
  br i1 %set, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}

; The copy's value and the original's meet in a new phi.
; CHECK-LABEL: @range_and_repair(
; CHECK: {{^}}join.thread:
; CHECK-NEXT: [[COPY:%.*]] = mul i32 %x, %y
; CHECK-NEXT: br label %yes
; CHECK: {{^}}yes:
; CHECK-NEXT: phi i32 {{.*}}[[COPY]], %join.thread
define i32 @range_and_repair(i32 %x, i32 %y) {
entry:
  %tiny = icmp ult i32 %x, 4
  br i1 %tiny, label %join, label %other
other:
  call void @left()
  br label %join
join:
  %product = mul i32 %x, %y
  %small = icmp ult i32 %x, 9
  br i1 %small, label %yes, label %no
yes:
  ret i32 %product
no:
  ret i32 0
}

; CHECK-LABEL: @implied(
; CHECK-NOT: @right
; CHECK: ret void
define void @implied(i32 %x, i32 %y) {
entry:
  %less = icmp slt i32 %x, %y
  br i1 %less, label %again, label %done
again:
  %differ = icmp ne i32 %y, %x
  br i1 %differ, label %done, label %never
never:
  call void @right()
  br label %done
done:
  ret void
}

; CHECK-LABEL: @jump_table(
; CHECK-NOT: indirectbr
; CHECK-NOT: switch
; CHECK: ret i32
define i32 @jump_table(i1 %c) {
entry:
  br i1 %c, label %a, label %join
a:
  call void @left()
  br label %join
join:
  %to = phi ptr [ blockaddress(@jump_table, %one), %a ], [ blockaddress(@jump_table, %two), %entry ]
  indirectbr ptr %to, [label %one, label %two]
one:
  br label %choose
two:
  br label %choose
choose:
  %key = phi i32 [ 1, %one ], [ 9, %two ]
  switch i32 %key, label %other [ i32 1, label %first ]
first:
  ret i32 10
other:
  ret i32 20
}

; CHECK-LABEL: @two_blocks(
; CHECK-NOT: icmp
; CHECK: ret void
define void @two_blocks(i1 %c, i1 %d) {
entry:
  br i1 %c, label %a, label %middle
a:
  call void @left()
  br label %middle
middle:
  %key = phi i32 [ 0, %a ], [ 1, %entry ]
  br i1 %d, label %test, label %done
test:
  %zero = icmp eq i32 %key, 0
  br i1 %zero, label %hit, label %done
hit:
  call void @right()
  br label %done
done:
  ret void
}

; CHECK-LABEL: @through_xor(
; CHECK: call void @left()
; CHECK-NEXT: br i1 %d, label %yes, label %no
define i32 @through_xor(i1 %c, i1 %d, i1 %e) {
entry:
  br i1 %c, label %a, label %join
a:
  call void @left()
  br label %join
join:
  %flip = phi i1 [ false, %a ], [ %e, %entry ]
  %test = xor i1 %flip, %d
  br i1 %test, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}

; %small is true or poison. The freeze has a second user, which must agree with the branch.
; CHECK-LABEL: @shared_freeze(
; CHECK: br i1 %frozen
define i1 @shared_freeze(i32 %x) {
entry:
  %low = and i32 %x, 3
  %small = icmp ult i32 %low, 4
  %frozen = freeze i1 %small
  br i1 %frozen, label %yes, label %no
yes:
  ret i1 %frozen
no:
  ret i1 true
}

; CHECK-LABEL: @stored_value(
; CHECK: store i32 0, ptr %p
; CHECK-NEXT: br label %yes
; CHECK: %v.pr = load i32, ptr %p
define i32 @stored_value(i1 %c, ptr %p) {
entry:
  br i1 %c, label %clear, label %join
clear:
  store i32 0, ptr %p
  br label %join
join:
  %v = load i32, ptr %p
  %zero = icmp eq i32 %v, 0
  br i1 %zero, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}

; CHECK-LABEL: @load_stays_below_exit(
; CHECK-NOT: load
; CHECK: call void @left()
; CHECK-NEXT: %v = load
define i32 @load_stays_below_exit(i1 %c, ptr %p) {
entry:
  br i1 %c, label %clear, label %join
clear:
  store i32 0, ptr %p
  br label %join
join:
  call void @left() memory(none)
  %v = load i32, ptr %p
  %zero = icmp eq i32 %v, 0
  br i1 %zero, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}

; CHECK-LABEL: @unfold(
; CHECK: [[FROZEN:%.*]] = freeze i1 %d
; CHECK-NEXT: br i1 [[FROZEN]], label %yes, label %join, !prof
define i32 @unfold(i1 %c, i1 %d, i32 %x, i32 %y) {
entry:
  br i1 %c, label %pick, label %join
pick:
  %picked = select i1 %d, i32 0, i32 %x, !prof !{!"branch_weights", i32 1, i32 9}
  br label %join
join:
  %v = phi i32 [ %picked, %pick ], [ %y, %entry ]
  %zero = icmp eq i32 %v, 0
  br i1 %zero, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}

; CHECK-LABEL: @header_is_not_copied(
; CHECK: %first = phi i1
; CHECK-NEXT: br i1 %first
define void @header_is_not_copied() {
entry:
  br label %loop
loop:
  %first = phi i1 [ true, %entry ], [ false, %latch ]
  br i1 %first, label %prepare, label %latch
prepare:
  call void @left()
  br label %latch
latch:
  %go = call i1 @more()
  br i1 %go, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @no_copies(
; CHECK-COUNT-1: call void @together()
; CHECK-NEXT: br i1 %flag
; CHECK: call void @once()
; CHECK-NEXT: br i1 %second
define void @no_copies(i1 %c, i1 %d) {
entry:
  br i1 %c, label %a, label %join
a:
  call void @left()
  br label %join
join:
  %flag = phi i1 [ true, %a ], [ %d, %entry ]
  call void @together()
  br i1 %flag, label %b, label %next
b:
  call void @right()
  br label %next
next:
  %second = phi i1 [ true, %b ], [ false, %join ]
  call void @once()
  br i1 %second, label %last, label %done
last:
  call void @left()
  br label %done
done:
  ret void
}

; A dead cycle goes with the edge that held it.
; CHECK-LABEL: @dead_cycle(
; CHECK-NEXT: entry:
; CHECK-NEXT: ret i1 %k
define i1 @dead_cycle(i1 %k) {
entry:
  br i1 true, label %done, label %spin
spin:
  %state = phi i1 [ %k, %entry ], [ %flip, %spin ]
  %flip = icmp ne i1 %state, %k
  br i1 %flip, label %spin, label %done
done:
  %result = phi i1 [ %k, %entry ], [ %flip, %spin ]
  ret i1 %result
}

; The copy declares a scope of its own, and the original keeps the weight of what still passes it.
; CHECK-LABEL: @scopes_and_weights(
; CHECK: scope.decl(
; CHECK-NEXT: scope.decl(metadata [[FRESH:![0-9]+]])
; CHECK-NEXT: store i8 0, ptr %p, align 1, !alias.scope [[FRESH]]
; CHECK-NOT: [[FRESH]]{{[^0-9]}}
; CHECK: br i1 %d, label %yes, label %no, !prof [[WEIGHTS:![0-9]+]]
; CHECK: [[WEIGHTS]] = !{!"branch_weights", i32 30, i32 20}
define i32 @scopes_and_weights(i1 %c, i1 %d, ptr %p) {
entry:
  br i1 %c, label %a, label %b
a:
  call void @left()
  br label %join
b:
  call void @right()
  br label %join
join:
  %flag = phi i1 [ true, %a ], [ %d, %b ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  store i8 0, ptr %p, !alias.scope !0
  br i1 %flag, label %yes, label %no, !prof !{!"branch_weights", i32 80, i32 20}
yes:
  ret i32 1
no:
  ret i32 2
}

!0 = !{!1}
!1 = distinct !{!1, !2, !"scope"}
!2 = distinct !{!2, !"domain"}
