; Each target is wrong about an object, a declaration or an exit. None may be proved.

@type = external constant ptr
@v = global i8 0

declare i32 @personality(...)
declare void @quiet() memory(none)
declare void @tile() memory(target_mem0: write)
declare void @anything()
declare noalias ptr @make() memory(none) nounwind willreturn
declare void @by_copy(ptr byval(i32)) speculatable memory(none) nounwind willreturn
declare i8 @peek() speculatable memory(read) nounwind willreturn
declare i64 @labs(i64 returned)
declare i32 @bcmp(ptr, ptr, i64) memory(none) nounwind willreturn

define void @src_other_target_memory() memory(target_mem0: write) {
  call void @tile()
  ret void
}
define void @tgt_other_target_memory() memory(target_mem1: write) {
  call void @tile()
  ret void
}

define void @src_denied_target_memory() {
  call void @anything()
  ret void
}
define void @tgt_denied_target_memory() memory(readwrite, target_mem0: none) {
  call void @anything()
  ret void
}

define void @src_denied_at_a_call() {
  call void @anything()
  ret void
}
define void @tgt_denied_at_a_call() {
  call void @anything() memory(readwrite, target_mem1: none)
  ret void
}

define void @src_target_memory_for_other() {
  call void @anything() memory(write, argmem: none, errnomem: none)
  ret void
}
define void @tgt_target_memory_for_other() {
  call void @anything() memory(target_mem0: write, target_mem1: write)
  ret void
}

define i8 @src_unreached_start() {
  ret i8 1
}
define i8 @tgt_unreached_start() {
  %a = alloca i8
  store i8 1, ptr %a
  %r = load i8, ptr %a
  ret i8 %r
never:
  call void @llvm.lifetime.start.p0(ptr %a)
  unreachable
}

define i1 @src_wrapped_size(i64 noundef %n) {
  %a = alloca i32, i64 %n
  store i32 0, ptr %a
  %r = icmp eq i64 %n, 4611686018427387904
  ret i1 %r
}
define i1 @tgt_wrapped_size(i64 noundef %n) {
  ret i1 false
}

define i8 @src_wrapped_constant_size() {
  %a = alloca i32, i64 4611686018427387904
  store i32 0, ptr %a
  ret i8 0
}
define i8 @tgt_wrapped_constant_size() {
  ret i8 1
}

define i1 @src_two_new_objects() {
  %a = call ptr @make()
  %b = call ptr @make()
  %r = icmp eq ptr %a, %b
  ret i1 %r
}
define i1 @tgt_two_new_objects() {
  ret i1 true
}

define i64 @src_false_declaration(i64 %x) {
  ret i64 %x
}
define i64 @tgt_false_declaration(i64 %x) {
  %r = call i64 @labs(i64 %x)
  ret i64 %r
}

define i1 @src_declared_not_to_read(ptr %p, ptr %q) {
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %r = icmp eq i8 %a, %b
  ret i1 %r
}
define i1 @tgt_declared_not_to_read(ptr %p, ptr %q) {
  %c = call i32 @bcmp(ptr %p, ptr %q, i64 1)
  %r = icmp eq i32 %c, 0
  ret i1 %r
}

define void @src_skipped_pad(ptr noalias %p) personality ptr @personality {
  store i8 1, ptr %p
  invoke void @quiet() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr @type
  br label %done
done:
  store i8 2, ptr %p
  ret void
}
define void @tgt_skipped_pad(ptr noalias %p) personality ptr @personality {
  invoke void @quiet() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr @type
  br label %done
done:
  store i8 2, ptr %p
  ret void
}

define void @src_skipped_dead_end() personality ptr @personality {
  store i8 1, ptr @v
  invoke void @quiet() willreturn to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr @type
  unreachable
done:
  store i8 2, ptr @v
  ret void
}
define void @tgt_skipped_dead_end() personality ptr @personality {
  invoke void @quiet() willreturn to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr @type
  unreachable
done:
  store i8 2, ptr @v
  ret void
}

define i8 @src_pointer_for_number(ptr noundef %p, ptr noundef %q) {
  %n = ptrtoint ptr %p to i64
  store i64 %n, ptr %q, align 8
  %x = load ptr, ptr %q
  %r = load i8, ptr %x
  ret i8 %r
}
define i8 @tgt_pointer_for_number(ptr noundef %p, ptr noundef %q) {
  store ptr %p, ptr %q
  %x = load ptr, ptr %q
  %r = load i8, ptr %x
  ret i8 %r
}

define void @src_speculated_copy(ptr %p) {
  ret void
}
define void @tgt_speculated_copy(ptr %p) {
  call void @by_copy(ptr byval(i32) %p)
  ret void
}

define void @src_speculated_read() memory(none) {
  ret void
}
define void @tgt_speculated_read() memory(none) {
  %x = call i8 @peek()
  ret void
}

; A call that is merged with another keeps only the flags and the accuracy that both have.
define double @src_flag_of_other_call(double noundef %x, ptr %p) {
  %rough = call afn double @llvm.sin.f64(double %x)
  store double %rough, ptr %p
  %exact = call double @llvm.sin.f64(double %x)
  ret double %exact
}
define double @tgt_flag_of_other_call(double noundef %x, ptr %p) {
  %rough = call afn double @llvm.sin.f64(double %x)
  store double %rough, ptr %p
  ret double %rough
}

define i1 @src_nan_argument(double noundef %x) {
  %unused = call nnan double @llvm.pow.f64(double 1.0, double %x)
  %power = call double @llvm.pow.f64(double 1.0, double %x)
  %r = fcmp nnan oeq double %power, 1.0
  ret i1 %r
}
define i1 @tgt_nan_argument(double noundef %x) {
  %power = call nnan double @llvm.pow.f64(double 1.0, double %x)
  %r = fcmp nnan oeq double %power, 1.0
  ret i1 %r
}

define float @src_looser_accuracy(float noundef %x, float noundef %y, ptr %p) {
  %rough = fdiv float %x, %y, !fpmath !{float 100.0}
  store float %rough, ptr %p
  %close = fdiv float %x, %y, !fpmath !{float 1.0}
  ret float %close
}
define float @tgt_looser_accuracy(float noundef %x, float noundef %y, ptr %p) {
  %rough = fdiv float %x, %y, !fpmath !{float 100.0}
  store float %rough, ptr %p
  ret float %rough
}

declare float @llvm.amdgcn.cvt.f32.fp8(i32, i32) nounwind willreturn memory(none)
declare float @llvm.amdgcn.cvt.f32.bf8(i32, i32) nounwind willreturn memory(none)
define float @src_namesake(i32 noundef %x) {
  %r = call float @llvm.amdgcn.cvt.f32.bf8(i32 %x, i32 0)
  ret float %r
}
define float @tgt_namesake(i32 noundef %x) {
  %r = call float @llvm.amdgcn.cvt.f32.fp8(i32 %x, i32 0)
  ret float %r
}

declare void @reads_list(ptr)
define void @src_tail_with_arguments(ptr %list, ...) {
  call void @llvm.va_start.p0(ptr %list)
  call void @reads_list(ptr %list)
  ret void
}
define void @tgt_tail_with_arguments(ptr %list, ...) {
  call void @llvm.va_start.p0(ptr %list)
  tail call void @reads_list(ptr %list)
  ret void
}

define internal i32 @ends_its_slot(i32 %i) {
  %slot = alloca i32
  store i32 %i, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %i
}
define void @src_slot_never_started(i32 noundef %n) {
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %loop ]
  call i32 @ends_its_slot(i32 %i)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt_slot_never_started(i32 noundef %n) {
  %slot = alloca i32
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %loop ]
  store i32 %i, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Each call has a new slot, so the second reads undef and not the first one's poison.
define internal i32 @may_write_its_slot(i1 %writes, i32 %v) {
  %slot = alloca i32
  br i1 %writes, label %write, label %read
write:
  store i32 %v, ptr %slot
  br label %read
read:
  %found = load i32, ptr %slot
  %zero = and i32 %found, 0
  ret i32 %zero
}
define void @src_stale_slot(i32 %v, ptr noundef %out) {
  br label %loop
loop:
  %first = phi i1 [ true, %0 ], [ false, %loop ]
  %zero = call i32 @may_write_its_slot(i1 %first, i32 %v)
  store i32 %zero, ptr %out
  br i1 %first, label %loop, label %done
done:
  ret void
}
define void @tgt_stale_slot(i32 %v, ptr noundef %out) {
  %slot = alloca i32
  br label %loop
loop:
  %first = phi i1 [ true, %0 ], [ false, %read ]
  br i1 %first, label %write, label %read
write:
  store i32 %v, ptr %slot
  br label %read
read:
  %found = load i32, ptr %slot
  %zero = and i32 %found, 0
  store i32 %zero, ptr %out
  br i1 %first, label %loop, label %done
done:
  ret void
}

declare ptr @keeps(ptr nonnull returned) nounwind willreturn memory(none)
define ptr @src_returned_is_poison(ptr noundef %p) {
  %same = call ptr @keeps(ptr %p)
  ret ptr %p
}
define ptr @tgt_returned_is_poison(ptr noundef %p) {
  %same = call ptr @keeps(ptr %p)
  ret ptr %same
}

define i32 @src_more_is_writable(ptr writable %p) nofree nosync {
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt_more_is_writable(ptr writable dereferenceable(4) %p) nofree nosync {
  %v = load i32, ptr %p
  ret i32 %v
}

define float @src_inexact_for_exact(float noundef %x) {
  %rough = fdiv float %x, 2.0, !fpmath !{float 2.5}
  %half = fmul float %x, 0.5
  ret float %half
}
define float @tgt_inexact_for_exact(float noundef %x) {
  %rough = fdiv float %x, 2.0, !fpmath !{float 2.5}
  ret float %rough
}

declare i64 @abs(i64) nounwind willreturn memory(none)
define i64 @src_abs_of_an_int(i64 noundef %x) {
  %r = call i64 @llvm.abs.i64(i64 %x, i1 true)
  ret i64 %r
}
define i64 @tgt_abs_of_an_int(i64 noundef %x) {
  %r = call i64 @abs(i64 %x)
  ret i64 %r
}

declare void @ballot() convergent
define void @src_threads_come_together(i1 noundef %c) convergent {
  br i1 %c, label %one, label %other
one:
  call void @ballot()
  ret void
other:
  call void @ballot()
  ret void
}
define void @tgt_threads_come_together(i1 noundef %c) convergent {
  br i1 true, label %one, label %other
one:
  call void @ballot()
  ret void
other:
  call void @ballot()
  ret void
}
