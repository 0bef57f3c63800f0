; RUN: midend-opt -passes=newgvn -S %s | FileCheck %s
; RUN: midend-opt -passes=gvn -S %s | FileCheck %s

declare void @use(...)
declare i1 @more()
declare void @llvm.assume(i1)

; CHECK-LABEL: @twin_counters(
; CHECK: %i.next = add i32 %i, 1
; CHECK-NOT: %j
; CHECK: ret i32 0
define i32 @twin_counters() {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%i.next, %loop]
  %j = phi i32 [0, %entry], [%j.next, %loop]
  %i.next = add nsw i32 %i, 1
  %j.next = add i32 %j, 1
  call void (...) @use(i32 %j.next)
  %c = call i1 @more()
  br i1 %c, label %loop, label %end
end:
  %d = sub i32 %i.next, %j.next
  ret i32 %d
}

; CHECK-LABEL: @branch_that_never_runs(
; CHECK-NOT: never:
; CHECK: ret i32 1
define i32 @branch_that_never_runs() {
entry:
  br label %loop
loop:
  %x = phi i32 [1, %entry], [%y, %latch]
  %odd = icmp ne i32 %x, 1
  br i1 %odd, label %never, label %latch
never:
  br label %latch
latch:
  %y = phi i32 [2, %never], [%x, %loop]
  %c = call i1 @more()
  br i1 %c, label %loop, label %end
end:
  ret i32 %y
}

; The phi stands for the plain sum, so the sums that feed it lose their flags.
; CHECK-LABEL: @flags_behind_a_phi(
; CHECK-NOT: nsw
; CHECK: @use(i32 %p, i32 %p)
define void @flags_behind_a_phi(i1 %c, i32 %x) {
  br i1 %c, label %left, label %right
left:
  %a = add nsw i32 %x, 1
  br label %join
right:
  %b = add nsw i32 %x, 1
  br label %join
join:
  %p = phi i32 [%a, %left], [%b, %right]
  %plain = add i32 %x, 1
  call void (...) @use(i32 %p, i32 %plain)
  ret void
}

; CHECK-LABEL: @undef_and_poison_in_a_cycle(
; CHECK: ret i16 undef
define i16 @undef_and_poison_in_a_cycle() {
entry:
  br label %loop
loop:
  %junk = phi i16 [undef, %entry], [%shifted, %loop]
  %shifted = lshr i16 %junk, 77
  %c = call i1 @more()
  br i1 %c, label %loop, label %end
end:
  ret i16 %junk
}

; CHECK-LABEL: @undef_or_maybe_poison(
; CHECK: @use(i32 %p, i32 %safe)
define void @undef_or_maybe_poison(i1 %c, i32 %x, i32 noundef %safe) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %p = phi i32 [undef, %entry], [%x, %side]
  %q = phi i32 [undef, %entry], [%safe, %side]
  call void (...) @use(i32 %p, i32 %q)
  ret void
}

; CHECK-LABEL: @learned(
; CHECK: @use(i32 8, i1 true)
; CHECK: @use(i32 %y, i1 false)
define void @learned(i32 %x, i32 %y, i32 %z) {
  %less = icmp ult i32 %y, %z
  call void @llvm.assume(i1 %less)
  switch i32 %x, label %other [i32 7, label %seven]
seven:
  %a = add i32 %x, 1
  %differ = icmp ne i32 %z, %y
  call void (...) @use(i32 %a, i1 %differ)
  ret void
other:
  %above = icmp uge i32 %y, %z
  call void (...) @use(i32 %y, i1 %above)
  ret void
}

; CHECK-LABEL: @equal_but_not_the_same(
; CHECK: @use(ptr %q, double %zero, double 2.0
define void @equal_but_not_the_same(ptr %p, ptr %q, double %zero, double %two) {
  %a = icmp eq ptr %p, %q
  %b = fcmp oeq double %zero, 0.0
  %c = fcmp oeq double %two, 2.0
  %ab = and i1 %a, %b
  %all = select i1 %ab, i1 %c, i1 false
  br i1 %all, label %equal, label %end
equal:
  call void (...) @use(ptr %q, double %zero, double %two)
  br label %end
end:
  ret void
}

; CHECK-LABEL: @phi_of_operations(
; CHECK: %scaled = phi i32
; CHECK-SAME: 30
; CHECK-NOT: mul
define i32 @phi_of_operations(i1 %c) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %p = phi i32 [3, %entry], [4, %side]
  %scaled = mul i32 %p, 10
  ret i32 %scaled
}

; Each arm's freeze may have chosen differently from the later one, and memory shows its choice.
; CHECK-LABEL: @freezes_that_do_not_dominate(
; CHECK: @use(i32 %v, i32 %late)
define void @freezes_that_do_not_dominate(i1 %c, i32 %x, ptr %p) {
  br i1 %c, label %left, label %right
left:
  %a = freeze i32 %x
  store i32 %a, ptr %p
  br label %join
right:
  %b = freeze i32 %x
  store i32 %b, ptr %p
  br label %join
join:
  %late = freeze i32 %x
  %v = load i32, ptr %p
  call void (...) @use(i32 %v, i32 %late)
  ret void
}
