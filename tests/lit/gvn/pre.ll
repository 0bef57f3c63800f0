; RUN: midend-opt -passes=gvn -S %s | FileCheck %s
; RUN: midend-opt -passes='gvn<no-pre;no-load-pre>' -S %s | FileCheck %s --check-prefix=OFF
; OFF-NOT: .pre =

declare void @use(i32) memory(none) nounwind willreturn
declare void @may_exit() memory(none)

; CHECK-LABEL: @scalar(
; CHECK: %b.pre = mul i32 %x, %y
; CHECK: %b = phi i32
define i32 @scalar(i1 %c, i32 %x, i32 %y, ptr %p) {
entry:
  br i1 %c, label %side, label %join
side:
  %a = mul nsw i32 %x, %y
  store i32 %a, ptr %p
  br label %join
join:
  %b = mul i32 %x, %y
  ret i32 %b
}

; CHECK-LABEL: @division_after_an_exit(
; CHECK: call void @may_exit()
; CHECK-NEXT: %b = udiv
define i32 @division_after_an_exit(i1 %c, i32 %x, i32 %y, ptr %p) {
entry:
  br i1 %c, label %side, label %join
side:
  %a = udiv i32 %x, %y
  store i32 %a, ptr %p
  br label %join
join:
  call void @may_exit()
  %b = udiv i32 %x, %y
  ret i32 %b
}

; CHECK-LABEL: @load_after_an_exit(
; CHECK: %w.pre = load i32, ptr %safe
; CHECK: call void @may_exit()
; CHECK-NEXT: %v = load i32, ptr %p
; CHECK-NOT: load
define i32 @load_after_an_exit(i1 %c, ptr noalias %p, ptr align 4 dereferenceable(4) %safe) {
entry:
  br i1 %c, label %side, label %join
side:
  store i32 1, ptr %p
  store i32 2, ptr %safe
  br label %join
join:
  call void @may_exit()
  %v = load i32, ptr %p
  %w = load i32, ptr %safe
  %sum = add i32 %v, %w
  ret i32 %sum
}

; a[i + 1] = a[i] * 3: the value goes round in a register.
; CHECK-LABEL: @across_the_back_edge(
; CHECK: %v.pre = load
; CHECK: loop:
; CHECK-NOT: load
; CHECK: ret void
define void @across_the_back_edge(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %from = getelementptr i32, ptr %a, i64 %i
  %v = load i32, ptr %from
  %w = mul i32 %v, 3
  %next = add i64 %i, 1
  %to = getelementptr i32, ptr %a, i64 %next
  store i32 %w, ptr %to
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

; CHECK-LABEL: @address_through_a_phi(
; CHECK-NOT: load
; CHECK: %v = phi i32
define i32 @address_through_a_phi(i1 %c, ptr %p, ptr %q) {
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %p
  br label %join
right:
  store float 1.0, ptr %q
  br label %join
join:
  %r = phi ptr [%p, %left], [%q, %right]
  %v = load i32, ptr %r
  ret i32 %v
}

; The tags of the store and the load relate them within one iteration alone.
; CHECK-LABEL: @scope_of_one_iteration(
; CHECK: loop:
; CHECK: %v = load i32, ptr %p
define i32 @scope_of_one_iteration(ptr %p, ptr %q) {
entry:
  store i32 1, ptr %p
  br label %loop
loop:
  %r = phi ptr [%q, %entry], [%p, %latch]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %v = load i32, ptr %p, !alias.scope !0
  %more = icmp eq i32 %v, 1
  br i1 %more, label %latch, label %end
latch:
  store i32 2, ptr %r, !noalias !0
  br label %loop
end:
  ret i32 %v
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
