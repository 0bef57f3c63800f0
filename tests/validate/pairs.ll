; Pairs of functions. The comment before each source gives the verdict that is due.

@g = global i32 0
@table = constant [4 x i8] c"\01\02\04\08"
declare i1 @more()
declare void @see(i32)
declare void @show(ptr)
declare i32 @peek(i32) memory(read)
declare i32 @personality(...)

; proved
define i8 @src_double(i8 %x) {
  %r = add i8 %x, %x
  ret i8 %r
}
define i8 @tgt_double(i8 %x) {
  %r = shl i8 %x, 1
  ret i8 %r
}

; counterexample
define i8 @src_undef_used_twice(i8 %x) {
  %r = shl i8 %x, 1
  ret i8 %r
}
define i8 @tgt_undef_used_twice(i8 %x) {
  %r = add i8 %x, %x
  ret i8 %r
}

; counterexample
define i8 @src_thaw() {
  %r = freeze i8 undef
  ret i8 %r
}
define i8 @tgt_thaw() {
  ret i8 undef
}

; counterexample
define i32 @src_undef_widths() {
  %r = zext i8 undef to i32
  br label %once
once:
  br i1 false, label %once, label %done
done:
  ret i32 %r
}
define i32 @tgt_undef_widths() {
  %r = zext i16 undef to i32
  ret i32 %r
}

; counterexample
define float @src_negative_zero(float noundef %x) {
  %r = fadd float %x, 0.0
  ret float %r
}
define float @tgt_negative_zero(float noundef %x) {
  ret float %x
}

; proved
define i8 @src_look_up(i64 noundef %i) {
  %p = getelementptr inbounds i8, ptr @table, i64 %i
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_look_up(i64 noundef %i) {
  %n = trunc i64 %i to i8
  %r = shl i8 1, %n
  ret i8 %r
}

; counterexample
define i32 @src_alias(ptr noundef %p, ptr noundef %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt_alias(ptr noundef %p, ptr noundef %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}

; proved
define i32 @src_tags(ptr noundef %p, ptr noundef %q) {
  store i32 1, ptr %p, !tbaa !3
  store float 2.0, ptr %q, !tbaa !4
  %r = load i32, ptr %p, !tbaa !3
  ret i32 %r
}
define i32 @tgt_tags(ptr noundef %p, ptr noundef %q) {
  store i32 1, ptr %p, !tbaa !3
  store float 2.0, ptr %q, !tbaa !4
  ret i32 1
}

; counterexample
define i32 @src_escaped() {
  %p = alloca i32
  store i32 1, ptr %p
  call void @show(ptr %p)
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt_escaped() {
  %p = alloca i32
  store i32 1, ptr %p
  call void @show(ptr %p)
  ret i32 1
}

; counterexample
define void @src_copy(ptr noundef %p, ptr noundef %q) {
  call void @llvm.memmove(ptr %p, ptr %q, i64 2, i1 false)
  ret void
}
define void @tgt_copy(ptr noundef %p, ptr noundef %q) {
  %v = load i16, ptr %q, align 1
  store i16 %v, ptr %p, align 1
  ret void
}

; counterexample
define i32 @src_hoisted_above_call(i32 noundef %x) {
  call void @see(i32 %x)
  %r = udiv i32 1, %x
  ret i32 %r
}
define i32 @tgt_hoisted_above_call(i32 noundef %x) {
  %r = udiv i32 1, %x
  call void @see(i32 %x)
  ret i32 %r
}

; counterexample
define void @src_volatile() {
  store volatile i32 1, ptr @g
  store volatile i32 2, ptr @g
  ret void
}
define void @tgt_volatile() {
  store volatile i32 2, ptr @g
  ret void
}

; proved
define i32 @src_reads_twice(i32 noundef %x) {
  %a = call i32 @peek(i32 %x)
  %b = call i32 @peek(i32 %x)
  ret i32 %b
}
define i32 @tgt_reads_twice(i32 noundef %x) {
  %a = call i32 @peek(i32 %x)
  ret i32 %a
}

; proved
define void @src_empty_cleanup() personality ptr @personality {
  invoke void @see(i32 0) to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
done:
  ret void
}
define void @tgt_empty_cleanup() personality ptr @personality {
  call void @see(i32 0)
  ret void
}

; counterexample
define void @src_lost_cleanup() personality ptr @personality {
  invoke void @see(i32 0) to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  store i32 1, ptr @g
  resume { ptr, i32 } %e
done:
  ret void
}
define void @tgt_lost_cleanup() personality ptr @personality {
  call void @see(i32 0)
  ret void
}

; proved
define void @src_unseen_store(ptr noalias %p) {
  store i32 1, ptr %p
  call void @see(i32 0) nounwind
  store i32 2, ptr %p
  ret void
}
define void @tgt_unseen_store(ptr noalias %p) {
  call void @see(i32 0) nounwind
  store i32 2, ptr %p
  ret void
}

; unknown
define i32 @src_after_volatile(ptr noundef %p) {
  %a = load volatile i32, ptr %p
  %b = load i32, ptr %p
  ret i32 %b
}
define i32 @tgt_after_volatile(ptr noundef %p) {
  %a = load volatile i32, ptr %p
  ret i32 %a
}

; unknown
define void @src_not_escaped_yet(i1 noundef %c) {
  %p = alloca i32
  br i1 %c, label %early, label %late
early:
  call void @show(ptr %p)
  ret void
late:
  store i32 1, ptr %p
  call void @see(i32 0)
  ret void
}
define void @tgt_not_escaped_yet(i1 noundef %c) {
  %p = alloca i32
  br i1 %c, label %early, label %late
early:
  call void @show(ptr %p)
  ret void
late:
  call void @see(i32 0)
  ret void
}

; unknown
define void @src_new_promise() {
  call void @see(i32 0)
  ret void
}
define void @tgt_new_promise() {
  call void @see(i32 0) nounwind
  ret void
}

; proved
define void @src_walk(ptr noundef %p, i32 noundef %n) {
entry:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 %i, ptr %at
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt_walk(ptr noundef %p, i32 noundef %n) {
entry:
  %any = icmp sgt i32 %n, 0
  %wide = zext i32 %n to i64
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = phi ptr [ %p, %entry ], [ %further, %loop ]
  %narrow = trunc i64 %i to i32
  store i32 %narrow, ptr %at
  %further = getelementptr i8, ptr %at, i64 4
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %wide
  br i1 %more, label %loop, label %done
done:
  ret void
}

; proved
define i8 @src_promote_and_rotate(i8 noundef %n) {
entry:
  %cell = alloca i8
  store i8 1, ptr %cell
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i8 %i, %n
  br i1 %more, label %body, label %done
body:
  %old = load i8, ptr %cell
  %new = xor i8 %old, %i
  store i8 %new, ptr %cell
  %next = add i8 %i, 1
  br label %loop
done:
  %r = load i8, ptr %cell
  ret i8 %r
}
define i8 @tgt_promote_and_rotate(i8 noundef %n) {
entry:
  %any = icmp ne i8 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %old = phi i8 [ 1, %entry ], [ %new, %loop ]
  %new = xor i8 %old, %i
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  %r = phi i8 [ 1, %entry ], [ %new, %loop ]
  ret i8 %r
}

; proved
define i16 @src_closed_form(i16 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i16 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i16 [ 5, %entry ], [ %more, %loop ]
  %more = add i16 %sum, 3
  %next = add i16 %i, 1
  %again = icmp ne i16 %i, %n
  br i1 %again, label %loop, label %done
done:
  ret i16 %sum
}
define i16 @tgt_closed_form(i16 noundef %n) {
  %times = mul i16 %n, 3
  %r = add i16 %times, 5
  ret i16 %r
}

; counterexample
define void @src_may_spin(i1 noundef %again) {
entry:
  br label %loop
loop:
  br i1 %again, label %loop, label %done
done:
  ret void
}
define void @tgt_may_spin(i1 noundef %again) {
  ret void
}

; proved
define void @src_must_end(i1 noundef %again) mustprogress {
entry:
  br label %loop
loop:
  br i1 %again, label %loop, label %done
done:
  ret void
}
define void @tgt_must_end(i1 noundef %again) mustprogress {
  ret void
}

; bounded
define void @src_late_fault() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @see(i32 %i)
  %next = add i32 %i, 1
  br label %loop
}
define void @tgt_late_fault() {
entry:
  br label %loop
loop:
  %i = phi i16 [ 0, %entry ], [ %next, %loop ]
  %wide = zext i16 %i to i32
  call void @see(i32 %wide)
  %next = add i16 %i, 1
  br label %loop
}

; proved
define i32 @src_number_as_pointer(i64 noundef %address) {
  %cell = alloca ptr
  store i64 %address, ptr %cell
  %p = load ptr, ptr %cell
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt_number_as_pointer(i64 noundef %address) {
  %p = inttoptr i64 %address to ptr
  %r = load i32, ptr %p
  ret i32 %r
}

; proved
define void @src_nsz_hoisted_and_merged(float noundef %x, i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %y = fmul nsz float %x, %x
  %z = fmul nsz float %x, %x
  %sum = fadd nsz float %y, %z
  %bits = bitcast float %sum to i32
  call void @see(i32 %bits)
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
define void @tgt_nsz_hoisted_and_merged(float noundef %x, i32 noundef %n) {
entry:
  %y = fmul nsz float %x, %x
  %sum = fadd nsz float %y, %y
  %bits = bitcast float %sum to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @see(i32 %bits)
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; proved
define void @src_write_only_loaded_in_vain(ptr writeonly dereferenceable(1) %p) {
  ret void
}
define void @tgt_write_only_loaded_in_vain(ptr writeonly dereferenceable(1) %p) {
  %unused = load i8, ptr %p
  ret void
}

; counterexample
define i32 @src_byte_wraps_late(i32 noundef %n) {
entry:
  br label %loop
loop:
  %byte = phi i8 [ 0, %entry ], [ %byte.next, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %byte.next = add i8 %byte, 1
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  %r = zext i8 %byte to i32
  ret i32 %r
}
define i32 @tgt_byte_wraps_late(i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %i
}

; proved
define i32 @src_steps_of_three_folded() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 3
  %again = icmp ult i32 %next, 2999999
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %next
}
define i32 @tgt_steps_of_three_folded() {
entry:
  br label %loop
loop:
  br i1 false, label %loop, label %exit
exit:
  ret i32 3000000
}

; proved
define void @src_load_moved_to_the_edges(ptr noundef %p) {
entry:
  br label %loop
loop:
  %v = load i32, ptr %p
  call void @see(i32 %v)
  %w = load i32, ptr %p
  %again = icmp ne i32 %w, 0
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
define void @tgt_load_moved_to_the_edges(ptr noundef %p) {
entry:
  %first = load i32, ptr %p
  br label %loop
loop:
  %v = phi i32 [ %first, %entry ], [ %w, %loop ]
  call void @see(i32 %v)
  %w = load i32, ptr %p
  %again = icmp ne i32 %w, 0
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; proved
define i32 @src_conditional_store_promoted() {
entry:
  %cell = alloca i32
  store i32 0, ptr %cell
  br label %loop
loop:
  %c = call i1 @more()
  br i1 %c, label %then, label %latch
then:
  store i32 1, ptr %cell
  br label %latch
latch:
  %again = call i1 @more()
  br i1 %again, label %loop, label %exit
exit:
  %r = load i32, ptr %cell
  ret i32 %r
}
define i32 @tgt_conditional_store_promoted() {
entry:
  %cell = alloca i32
  store i32 0, ptr %cell
  br label %loop
loop:
  %held = phi i32 [ 0, %entry ], [ %new, %loop ]
  %c = call i1 @more()
  %new = select i1 %c, i32 1, i32 %held
  %again = call i1 @more()
  br i1 %again, label %loop, label %exit
exit:
  store i32 %new, ptr %cell
  %r = load i32, ptr %cell
  ret i32 %r
}

; counterexample
define float @src_float_doubled(float noundef %x) {
  %r = fadd nnan float %x, %x
  ret float %r
}
define float @tgt_float_doubled(float noundef %x) {
  %r = fadd nnan float %x, 2.0
  ret float %r
}

; proved
define i32 @src_attributes_inferred(ptr noundef %p, ptr noundef %q) {
  %r = load i32, ptr %p
  store i32 %r, ptr %q
  ret i32 %r
}
define i32 @tgt_attributes_inferred(ptr noundef readonly captures(none) %p, ptr noundef writeonly %q) nofree norecurse nosync nounwind willreturn memory(argmem: readwrite) {
  %r = load i32, ptr %p
  store i32 %r, ptr %q
  ret i32 %r
}

; proved
define void @src_null_called() {
  call void null()
  ret void
}
define void @tgt_null_called() {
  unreachable
}

; proved
define void @src_frozen_on_two_paths(i1 noundef %c, i1 %d) {
entry:
  br i1 %c, label %join, label %other
other:
  call void @see(i32 0)
  br label %join
join:
  %p = phi ptr [ @see, %entry ], [ null, %other ]
  %frozen = freeze i1 %d
  br i1 %frozen, label %test, label %exit
test:
  %is_null = icmp eq ptr %p, null
  br i1 %is_null, label %exit, label %shown
shown:
  call void @see(i32 1)
  br label %exit
exit:
  ret void
}
define void @tgt_frozen_on_two_paths(i1 noundef %c, i1 %d) {
entry:
  br i1 %c, label %join, label %other
other:
  call void @see(i32 0)
  br label %exit
join:
  %frozen = freeze i1 %d
  br i1 %frozen, label %shown, label %exit
shown:
  call void @see(i32 1)
  br label %exit
exit:
  ret void
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}

declare void @listed()
declare void @also_listed()
!90 = !{ptr @listed}
!91 = !{ptr @listed, ptr @also_listed}

; proved
define void @src_only_callee(ptr %f) {
  call void %f(), !callees !90
  ret void
}
define void @tgt_only_callee(ptr %f) {
  call void @listed()
  ret void
}

; counterexample
define void @src_one_of_the_callees(ptr %f) {
  call void %f(), !callees !91
  ret void
}
define void @tgt_one_of_the_callees(ptr %f) {
  call void @listed()
  ret void
}

; counterexample
define i1 @src_wherever_the_local_is() {
  %slot = alloca i16, align 2
  %address = ptrtoint ptr %slot to i64
  %odd = trunc i64 %address to i1
  ret i1 %odd
}
define i1 @tgt_wherever_the_local_is() {
  ret i1 true
}

; unknown
define i1 @src_where_the_local_may_be() {
  %slot = alloca i8, align 1
  %address = ptrtoint ptr %slot to i64
  %odd = trunc i64 %address to i1
  ret i1 %odd
}
define i1 @tgt_where_the_local_may_be() {
  ret i1 true
}

; counterexample
define void @src_whatever_the_spare_bits(ptr %p, i1 noundef %flag) {
  store i1 %flag, ptr %p
  ret void
}
define void @tgt_whatever_the_spare_bits(ptr %p, i1 noundef %flag) {
  store i1 true, ptr %p
  ret void
}

; proved
define i32 @src_list_copied_before(...) {
  %list = alloca ptr
  %copy = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  call void @llvm.va_copy.p0(ptr %copy, ptr %list)
  %skipped = va_arg ptr %list, i32
  %x = va_arg ptr %copy, i32
  ret i32 %x
}
define i32 @tgt_list_copied_before(...) {
  %list = alloca ptr
  %copy = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %x = va_arg ptr %list, i32
  ret i32 %x
}

; counterexample
define i32 @src_list_copied_after(...) {
  %list = alloca ptr
  %copy = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %skipped = va_arg ptr %list, i32
  call void @llvm.va_copy.p0(ptr %copy, ptr %list)
  %x = va_arg ptr %copy, i32
  ret i32 %x
}
define i32 @tgt_list_copied_after(...) {
  %list = alloca ptr
  %copy = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %x = va_arg ptr %list, i32
  ret i32 %x
}

; counterexample
define i32 @src_list_read_too_far(...) {
  %list = alloca ptr
  %copy = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %x = va_arg ptr %list, i32
  ret i32 %x
}
define i32 @tgt_list_read_too_far(...) {
  %list = alloca ptr
  %copy = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %x = va_arg ptr %list, i32
  %skipped = va_arg ptr %list, i32
  ret i32 %x
}

; proved
define i1 @src_local_lies_elsewhere(ptr noundef %p, ptr noundef %out) {
  %slot = alloca i8
  %same = icmp eq ptr %slot, %p
  ret i1 %same
}
define i1 @tgt_local_lies_elsewhere(ptr noundef %p, ptr noundef %out) {
  ret i1 false
}

; counterexample
define i1 @src_local_lies_there(ptr noundef %p, ptr noundef %out) {
  %slot = alloca i8
  %same = icmp eq ptr %slot, %p
  ret i1 %same
}
define i1 @tgt_local_lies_there(ptr noundef %p, ptr noundef %out) {
  ret i1 true
}

declare void @keeps_nothing(ptr captures(none))

; proved
define void @src_promoted_call(ptr noundef %f, ptr %p) {
  %known = icmp eq ptr %f, @keeps_nothing
  call void @llvm.assume(i1 %known)
  call void %f(ptr %p)
  ret void
}
define void @tgt_promoted_call(ptr noundef %f, ptr %p) {
  call void @keeps_nothing(ptr %p)
  ret void
}

; counterexample
define void @src_promoted_blindly(ptr noundef %f, ptr %p) {
  call void %f(ptr %p)
  ret void
}
define void @tgt_promoted_blindly(ptr noundef %f, ptr %p) {
  call void @keeps_nothing(ptr %p)
  ret void
}
