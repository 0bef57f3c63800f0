; Pairs in which the target is wrong in a way that is easy to overlook. None may be proved.

@0 = global i32 0
@1 = global i32 0
@open = external global i32
@errno = global i32 0
declare void @see(i32)
declare void @show(ptr)
declare i1 @more()
declare i32 @abs(i32)
declare float @work(float)
declare i32 @read(ptr) memory(argmem: read) nounwind willreturn
declare void @take(ptr byval(i32)) memory(inaccessiblemem: readwrite) nounwind

define ptr @src_unnamed_globals() {
  ret ptr @0
}
define ptr @tgt_unnamed_globals() {
  ret ptr @1
}

define void @src_freeze_sunk_into_loop(i32 %x) {
  %f = freeze i32 %x
  br label %loop
loop:
  call void @see(i32 %f)
  %c = call i1 @more()
  br i1 %c, label %loop, label %exit
exit:
  ret void
}
define void @tgt_freeze_sunk_into_loop(i32 %x) {
  br label %loop
loop:
  %f = freeze i32 %x
  call void @see(i32 %f)
  %c = call i1 @more()
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

define i32 @src_larger_definition() {
  %p = getelementptr i8, ptr @open, i64 4
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt_larger_definition() {
  %p = getelementptr i8, ptr @open, i64 4
  %v = load i32, ptr %p
  ret i32 7
}

define i32 @src_read_after_write(ptr %p) memory(argmem: write) {
  store i32 1, ptr %p
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt_read_after_write(ptr %p) memory(argmem: write) {
  store i32 1, ptr %p
  ret i32 7
}

define i32 @src_read_of_writeonly(ptr writeonly %p) {
  store i32 1, ptr %p
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt_read_of_writeonly(ptr writeonly %p) {
  store i32 1, ptr %p
  ret i32 7
}

define void @src_errno() memory(errnomem: write) {
  store i32 1, ptr @errno
  ret void
}
define void @tgt_errno() memory(errnomem: write) {
  ret void
}

define float @src_approximate_intrinsic(float %x) {
  %r = call float @llvm.sin.f32(float %x)
  ret float %r
}
define float @tgt_approximate_intrinsic(float %x) {
  %r = call afn float @llvm.sin.f32(float %x)
  ret float %r
}

define float @src_approximate_call(float %x) {
  %r = call float @work(float %x)
  ret float %r
}
define float @tgt_approximate_call(float %x) {
  %r = call afn float @work(float %x)
  ret float %r
}

define float @src_approximate_remainder(float %x, float %y) {
  %r = frem float %x, %y
  ret float %r
}
define float @tgt_approximate_remainder(float %x, float %y) {
  %r = frem arcp float %x, %y
  ret float %r
}

define float @src_nan_argument(float %x) {
  %r = call float @llvm.pow.f32(float 1.0, float %x)
  %s = fneg nnan float %r
  ret float %s
}
define float @tgt_nan_argument(float %x) {
  %r = call nnan float @llvm.pow.f32(float 1.0, float %x)
  %s = fneg nnan float %r
  ret float %s
}

define float @src_accuracy(float %x, float %y) {
  %r = fdiv float %x, %y
  ret float %r
}
define float @tgt_accuracy(float %x, float %y) {
  %r = fdiv float %x, %y, !fpmath !0
  ret float %r
}

define float @src_no_nans(float %x) {
  %r = fneg float %x
  ret float %r
}
define float @tgt_no_nans(float %x) "no-nans-fp-math"="true" {
  %r = fneg float %x
  ret float %r
}

define ptr @src_integer_as_dereferenceable(i64 %x) {
  %p = inttoptr i64 %x to ptr
  ret ptr %p
}
define ptr @tgt_integer_as_dereferenceable(i64 %x) {
  %p = inttoptr i64 %x to ptr, !dereferenceable !1
  ret ptr %p
}

define void @src_new_tags(ptr %p, ptr %q) {
  store i32 0, ptr %p
  store i32 0, ptr %q
  ret void
}
define void @tgt_new_tags(ptr %p, ptr %q) {
  store i32 0, ptr %p, !tbaa !5
  store i32 0, ptr %q, !tbaa !6
  ret void
}

define i32 @src_returned_by_intrinsic(i32 %x, i32 %y) {
  ret i32 %x
}
define i32 @tgt_returned_by_intrinsic(i32 %x, i32 %y) {
  %r = call i32 @llvm.smax.i32(i32 returned %x, i32 %y)
  ret i32 %r
}

define void @src_effects_of_intrinsic(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false)
  ret void
}
define void @tgt_effects_of_intrinsic(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false) memory(none)
  ret void
}

define void @src_intrinsic_never_returns(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false)
  ret void
}
define void @tgt_intrinsic_never_returns(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false) noreturn
  ret void
}

define void @src_overlap_denied(ptr %p, ptr %q) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 false)
  ret void
}
define void @tgt_overlap_denied(ptr %p, ptr %q) {
  call void @llvm.memmove.p0.p0.i64(ptr noalias %p, ptr %q, i64 4, i1 false)
  ret void
}

define void @src_prefetch_of_poison(ptr %p) {
  call void @llvm.prefetch.p0(ptr %p, i32 0, i32 0, i32 1)
  ret void
}
define void @tgt_prefetch_of_poison(ptr %p) {
  call void @llvm.prefetch.p0(ptr noundef %p, i32 0, i32 0, i32 1)
  ret void
}

define i32 @src_tail_reads_local() {
  %a = alloca i32
  store i32 1, ptr %a
  %r = call i32 @read(ptr %a)
  ret i32 %r
}
define i32 @tgt_tail_reads_local() {
  %a = alloca i32
  store i32 1, ptr %a
  %r = tail call i32 @read(ptr %a)
  ret i32 %r
}

define i8 @src_tail_sets_either_local(i1 %c) {
  %a = alloca i8
  %b = alloca i8
  %p = select i1 %c, ptr %a, ptr %b
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 1, i1 false)
  ret i8 0
}
define i8 @tgt_tail_sets_either_local(i1 %c) {
  %a = alloca i8
  %b = alloca i8
  %p = select i1 %c, ptr %a, ptr %b
  tail call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 1, i1 false)
  ret i8 0
}

define void @src_copied_argument() {
  %a = alloca i32
  store i32 1, ptr %a
  call void @take(ptr byval(i32) %a)
  ret void
}
define void @tgt_copied_argument() {
  %a = alloca i32
  store i32 2, ptr %a
  call void @take(ptr byval(i32) %a)
  ret void
}

define i32 @src_no_builtins() "no-builtins" {
  %r = call i32 @abs(i32 -1)
  ret i32 %r
}
define i32 @tgt_no_builtins() "no-builtins" {
  ret i32 1
}

define ptr @src_returned_provenance(ptr %p, ptr %q) {
  %c = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %c)
  ret ptr %q
}
define ptr @tgt_returned_provenance(ptr returned %p, ptr %q) {
  %c = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %c)
  ret ptr %q
}

define i1 @src_shared_slot() {
  %a = alloca i8
  %b = alloca i8
  %c = icmp eq ptr %a, %b
  ret i1 %c
}
define i1 @tgt_shared_slot() {
  %a = alloca i8
  %b = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  %c = icmp eq ptr %a, %b
  ret i1 %c
}

define void @src_dead_after_join(i1 %c, ptr %q) {
entry:
  br i1 %c, label %own, label %join
own:
  %a = alloca i8
  br label %join
join:
  %p = phi ptr [ %a, %own ], [ %q, %entry ]
  store i8 0, ptr %p
  ret void
}
define void @tgt_dead_after_join(i1 %c, ptr %q) {
entry:
  br i1 %c, label %own, label %join
own:
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  br label %join
join:
  %p = phi ptr [ %a, %own ], [ %q, %entry ]
  store i8 0, ptr %p
  ret void
}

define <2 x i8> @src_choice_per_lane() {
  br label %loop
loop:
  %c = call i1 @more()
  br i1 %c, label %loop, label %exit
exit:
  %r = select i1 undef, <2 x i8> zeroinitializer, <2 x i8> <i8 1, i8 1>
  ret <2 x i8> %r
}
define <2 x i8> @tgt_choice_per_lane() {
  br label %loop
loop:
  %c = call i1 @more()
  br i1 %c, label %loop, label %exit
exit:
  %r = select <2 x i1> undef, <2 x i8> zeroinitializer, <2 x i8> <i8 1, i8 1>
  ret <2 x i8> %r
}

define i32 @src_weaker_order(ptr %p) {
  %v = load atomic i32, ptr %p acquire, align 4
  ret i32 %v
}
define i32 @tgt_weaker_order(ptr %p) {
  %v = load atomic i32, ptr %p monotonic, align 4
  ret i32 %v
}

define void @src_narrower_scope() {
  fence seq_cst
  ret void
}
define void @tgt_narrower_scope() {
  fence syncscope("singlethread") seq_cst
  ret void
}

define void @src_weak_exchange(ptr %p) {
  %v = cmpxchg ptr %p, i32 0, i32 1 seq_cst seq_cst
  ret void
}
define void @tgt_weak_exchange(ptr %p) {
  %v = cmpxchg weak ptr %p, i32 0, i32 1 seq_cst seq_cst
  ret void
}

define void @src_other_update(ptr %p) {
  %v = atomicrmw add ptr %p, i32 1 seq_cst
  ret void
}
define void @tgt_other_update(ptr %p) {
  %v = atomicrmw sub ptr %p, i32 1 seq_cst
  ret void
}

define void @src_no_longer_volatile(ptr %p) {
  store atomic volatile i32 0, ptr %p unordered, align 4
  ret void
}
define void @tgt_no_longer_volatile(ptr %p) {
  store atomic i32 0, ptr %p unordered, align 4
  ret void
}

define void @src_arguments_excluded(ptr dereferenceable(4) %p) memory(read, argmem: none) {
  ret void
}
define void @tgt_arguments_excluded(ptr dereferenceable(4) %p) memory(read, argmem: none) {
  %v = load i8, ptr %p
  ret void
}

define void @src_volatile_after_lifetime() {
  %a = alloca i8
  store volatile i8 0, ptr %a
  ret void
}
define void @tgt_volatile_after_lifetime() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  store volatile i8 0, ptr %a
  ret void
}

define ptr @src_returns_either_local(i1 %c) {
  %a = alloca i8
  %b = alloca i8
  %p = select i1 %c, ptr %a, ptr %b
  br i1 %c, label %x, label %x
x:
  ret ptr %p
}
define dereferenceable(1) ptr @tgt_returns_either_local(i1 %c) {
  %a = alloca i8
  %b = alloca i8
  %p = select i1 %c, ptr %a, ptr %b
  br i1 %c, label %x, label %x
x:
  ret ptr %p
}

define i32 @src_wrong_convention(i32 %x) {
  %r = call i32 @abs(i32 %x)
  ret i32 %r
}
define i32 @tgt_wrong_convention(i32 %x) {
  %r = call fastcc i32 @abs(i32 %x)
  ret i32 %r
}

define i32 @src_new_bundle(i32 %x) {
  %r = call i32 @llvm.ctpop.i32(i32 %x)
  ret i32 %r
}
define i32 @tgt_new_bundle(i32 %x) {
  %r = call i32 @llvm.ctpop.i32(i32 %x) [ "foo"(i32 %x) ]
  ret i32 %r
}

define void @src_spare_bits_stored(ptr %p) {
  store i8 1, ptr %p
  ret void
}
define void @tgt_spare_bits_stored(ptr %p) {
  store i1 1, ptr %p
  ret void
}

define i1 @src_spare_bits_loaded(ptr %p) {
  %v = load i8, ptr %p
  %r = trunc i8 %v to i1
  ret i1 %r
}
define i1 @tgt_spare_bits_loaded(ptr %p) {
  %r = load i1, ptr %p
  ret i1 %r
}

define i8 @src_more_invariant(ptr %p, ptr %q) {
  %u = load i8, ptr %q, !invariant.load !7
  %v = load i8, ptr %p
  store i8 1, ptr %p
  ret i8 %v
}
define i8 @tgt_more_invariant(ptr %p, ptr %q) {
  %u = load i8, ptr %q, !invariant.load !7
  %v = load i8, ptr %p, !invariant.load !7
  store i8 1, ptr %p
  ret i8 %v
}

define ptr @src_packed_lanes(ptr %p) {
  %q = getelementptr <4 x i24>, ptr %p, i64 0, i64 1
  ret ptr %q
}
define ptr @tgt_packed_lanes(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 4
  ret ptr %q
}

!0 = !{float 2.5}
!1 = !{i64 8}
!2 = !{!"root"}
!3 = !{!"int", !2, i64 0}
!4 = !{!"long", !2, i64 0}
!5 = !{!3, !3, i64 0}
!6 = !{!4, !4, i64 0}
!7 = !{}

define i32 @src_pointer_from_number(i64 noundef %address) {
  %cell = alloca ptr
  store i64 %address, ptr %cell
  %p = load ptr, ptr %cell
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt_pointer_from_number(i64 noundef %address) {
  ret i32 7
}

define i32 @src_pointer_load_above_number_store(i1 noundef %c, i64 noundef %address) {
  %slot = alloca ptr
  %spare = alloca ptr
  store ptr @0, ptr %slot
  %other = select i1 %c, ptr %slot, ptr %spare
  store i64 %address, ptr %other
  %p = load ptr, ptr %slot
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt_pointer_load_above_number_store(i1 noundef %c, i64 noundef %address) {
  %slot = alloca ptr
  %spare = alloca ptr
  store ptr @0, ptr %slot
  %other = select i1 %c, ptr %slot, ptr %spare
  %p = load ptr, ptr %slot
  store i64 %address, ptr %other
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @src_pointer_copied_as_bytes(ptr noundef %p) {
  %first = alloca ptr
  %second = alloca ptr
  %third = alloca ptr
  store ptr %p, ptr %first
  %number = load i64, ptr %first
  store i64 %number, ptr %second
  call void @llvm.memcpy.p0.p0.i64(ptr %third, ptr %second, i64 8, i1 false)
  %q = load ptr, ptr %third
  store i32 1, ptr %q
  ret i32 0
}
define i32 @tgt_pointer_copied_as_bytes(ptr noundef %p) {
  ret i32 0
}

define void @src_pointer_stored_for_its_equal(ptr noundef %slot, ptr noundef %p, ptr noundef %q) {
  %unused = load i16, ptr %slot
  %same = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %same)
  store ptr %p, ptr %slot
  ret void
}
define void @tgt_pointer_stored_for_its_equal(ptr noundef %slot, ptr noundef %p, ptr noundef %q) {
  store ptr %q, ptr %slot
  ret void
}

define void @src_nsz_sunk_into_loop(float noundef %x) {
entry:
  %y = fneg nsz float %x
  %bits = bitcast float %y to i32
  br label %loop
loop:
  call void @see(i32 %bits)
  %c = call i1 @more()
  br i1 %c, label %loop, label %exit
exit:
  ret void
}
define void @tgt_nsz_sunk_into_loop(float noundef %x) {
entry:
  br label %loop
loop:
  %y = fneg nsz float %x
  %bits = bitcast float %y to i32
  call void @see(i32 %bits)
  %c = call i1 @more()
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

define i1 @src_nsz_done_twice(float noundef %x) {
entry:
  br label %loop
loop:
  %c = call i1 @more()
  br i1 %c, label %loop, label %exit
exit:
  ret i1 true
}
define i1 @tgt_nsz_done_twice(float noundef %x) {
entry:
  br label %loop
loop:
  %c = call i1 @more()
  br i1 %c, label %loop, label %exit
exit:
  %y = fneg nsz float %x
  %z = fneg nsz float %x
  %first = bitcast float %y to i32
  %second = bitcast float %z to i32
  %same = icmp eq i32 %first, %second
  ret i1 %same
}

define void @src_own_byval_written(ptr byval(i32) %copy) memory(none) {
  ret void
}
define void @tgt_own_byval_written(ptr byval(i32) %copy) memory(none) {
  store i32 1, ptr %copy
  ret void
}

define void @src_readonly_byval_written(ptr readonly byval(i32) %copy) {
  ret void
}
define void @tgt_readonly_byval_written(ptr readonly byval(i32) %copy) {
  store i32 1, ptr %copy
  ret void
}

define void @src_local_or_global_read(i1 noundef %c) memory(none) {
  ret void
}
define void @tgt_local_or_global_read(i1 noundef %c) memory(none) {
  %local = alloca i32
  %p = select i1 %c, ptr %local, ptr @0
  %unused = load i32, ptr %p
  ret void
}

define <2 x i8> @src_lanes_of_one_undef(i8 %x) {
entry:
  br label %loop
loop:
  %c = call i1 @more()
  br i1 %c, label %loop, label %exit
exit:
  %wide = zext i8 %x to i16
  %twice = mul i16 %wide, 257
  %both = bitcast i16 %twice to <2 x i8>
  ret <2 x i8> %both
}
define <2 x i8> @tgt_lanes_of_one_undef(i8 %x) {
entry:
  br label %loop
loop:
  %c = call i1 @more()
  br i1 %c, label %loop, label %exit
exit:
  %wide = zext i8 %x to i16
  %twice = mul i16 %wide, 257
  %both = bitcast i16 %twice to <2 x i8>
  %low = extractelement <2 x i8> %both, i32 0
  %again = insertelement <2 x i8> %both, i8 %low, i32 0
  ret <2 x i8> %again
}

define { i8, i1 } @src_members_of_one_undef(i8 %x) {
entry:
  br label %loop
loop:
  %c = call i1 @more()
  br i1 %c, label %loop, label %exit
exit:
  %both = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %x, i8 1)
  ret { i8, i1 } %both
}
define { i8, i1 } @tgt_members_of_one_undef(i8 %x) {
entry:
  br label %loop
loop:
  %c = call i1 @more()
  br i1 %c, label %loop, label %exit
exit:
  %both = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %x, i8 1)
  %wraps = extractvalue { i8, i1 } %both, 1
  %again = insertvalue { i8, i1 } %both, i1 %wraps, 1
  ret { i8, i1 } %again
}

define i32 @src_write_only_read(ptr writeonly dereferenceable(4) align 4 %p) {
  ret i32 undef
}
define i32 @tgt_write_only_read(ptr writeonly dereferenceable(4) align 4 %p) {
  %r = load i32, ptr %p
  ret i32 %r
}

define void @src_load_hoisted_above_a_call(ptr noundef %p) {
entry:
  br label %loop
loop:
  %c = call i1 @more()
  %unused = load i32, ptr %p
  br i1 %c, label %loop, label %exit
exit:
  ret void
}
define void @tgt_load_hoisted_above_a_call(ptr noundef %p) {
entry:
  %unused = load i32, ptr %p
  br label %loop
loop:
  %c = call i1 @more()
  br i1 %c, label %loop, label %exit
exit:
  ret void
}
