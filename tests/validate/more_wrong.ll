; More wrong targets, as in wrong.ll. A loop that never goes round makes induction go first.

@w = global ptr null

declare void @g(ptr)
declare void @free(ptr)
declare void @use(i32)
declare i32 @pers(...)

define i1 @src_sum_for_overflow() {
  br label %l
l:
  br i1 true, label %x0, label %l
x0:
  %s = call {i1,i1} @llvm.uadd.with.overflow.i1(i1 undef, i1 0)
  %r = extractvalue {i1,i1} %s, 1
  ret i1 %r
}
define i1 @tgt_sum_for_overflow() {
  br label %l
l:
  br i1 true, label %x0, label %l
x0:
  %s = call {i1,i1} @llvm.uadd.with.overflow.i1(i1 undef, i1 0)
  %r = extractvalue {i1,i1} %s, 0
  ret i1 %r
}

define void @src_undef_divisor(i8 noundef %x) {
  br label %l
l:
  br i1 true, label %x0, label %l
x0:
  %d = or i8 undef, 1
  %q = sdiv i8 1, %d
  ret void
}
define void @tgt_undef_divisor(i8 noundef %x) {
  br label %l
l:
  br i1 true, label %x0, label %l
x0:
  %d = or i8 undef, 1
  %q = sdiv i8 %x, %d
  ret void
}

define i8 @src_lanes_frozen_apart() {
  br label %l
l:
  br i1 true, label %x0, label %l
x0:
  %x = sext i1 undef to i16
  %v = bitcast i16 %x to <2 x i8>
  %f = freeze <2 x i8> %v
  %a = extractelement <2 x i8> %f, i32 0
  %b = extractelement <2 x i8> %f, i32 1
  %r = xor i8 %a, %b
  ret i8 %r
}
define i8 @tgt_lanes_frozen_apart() {
  br label %l
l:
  br i1 true, label %x0, label %l
x0:
  %x = sext i1 undef to i16
  %v = bitcast i16 %x to <2 x i8>
  %c = extractelement <2 x i8> %v, i32 0
  %d = extractelement <2 x i8> %v, i32 1
  %a = freeze i8 %c
  %b = freeze i8 %d
  %r = xor i8 %a, %b
  ret i8 %r
}

define <2 x ptr> @src_index_for_each_lane(ptr noundef %p) {
  br label %l
l:
  br i1 true, label %x0, label %l
x0:
  %i = and i32 undef, 1
  %r = getelementptr i8, <2 x ptr> zeroinitializer, i32 %i
  ret <2 x ptr> %r
}
define <2 x ptr> @tgt_index_for_each_lane(ptr noundef %p) {
  br label %l
l:
  br i1 true, label %x0, label %l
x0:
  %i = and <2 x i32> undef, splat (i32 1)
  %r = getelementptr i8, <2 x ptr> zeroinitializer, <2 x i32> %i
  ret <2 x ptr> %r
}

define i8 @src_size_by_choice() {
  %n = freeze i8 poison
  %m = or i8 %n, 1
  %a = alloca i8, i8 %m
  store i8 0, ptr %a
  ret i8 0
}
define i8 @tgt_size_by_choice() {
  ret i8 1
}

define i8 @src_size_by_chosen_branch() {
  %c = freeze i1 poison
  br i1 %c, label %p, label %q
p:
  br label %j
q:
  br label %j
j:
  %m = phi i8 [1, %p], [2, %q]
  %a = alloca i8, i8 %m
  store i8 0, ptr %a
  ret i8 0
}
define i8 @tgt_size_by_chosen_branch() {
  ret i8 1
}

define i8 @src_returned_frozen(i8 %x) {
  %r = freeze i8 %x
  ret i8 %r
}
define i8 @tgt_returned_frozen(i8 returned %x) {
  %r = freeze i8 %x
  ret i8 %r
}

define ptr @src_local_or_null() {
  %a = alloca i32
  ret ptr %a
}
define dereferenceable_or_null(4) ptr @tgt_local_or_null() {
  %a = alloca i32
  ret ptr %a
}

define void @src_dereferenceable_but_freed(ptr %p) {
  %x = load i32, ptr %p
  call void @free(ptr %p)
  ret void
}
define void @tgt_dereferenceable_but_freed(ptr dereferenceable(4) %p) {
  %x = load i32, ptr %p
  call void @free(ptr %p)
  ret void
}

define void @src_errno_stored() {
  %p = load ptr, ptr @w
  store i32 0, ptr %p
  ret void
}
define void @tgt_errno_stored() memory(readwrite, errnomem: none) {
  %p = load ptr, ptr @w
  store i32 0, ptr %p
  ret void
}

define void @src_errno_passed() {
  %p = load ptr, ptr @w
  call void @g(ptr %p) memory(argmem: write)
  ret void
}
define void @tgt_errno_passed() memory(readwrite, errnomem: none) {
  %p = load ptr, ptr @w
  call void @g(ptr %p) memory(argmem: write)
  ret void
}

define void @src_vector_of_arguments(<2 x ptr> %v) {
  %p = extractelement <2 x ptr> %v, i32 0
  store i32 0, ptr %p
  ret void
}
define void @tgt_vector_of_arguments(<2 x ptr> %v) memory(readwrite, argmem: none) {
  %p = extractelement <2 x ptr> %v, i32 0
  store i32 0, ptr %p
  ret void
}

define i8 @src_store_through_bitcast(i64 noundef %n) {
e:
  %a = alloca [4 x i8]
  store i32 0, ptr %a
  br label %l
l:
  %i = phi i64 [0, %e], [%j, %b]
  %c = icmp ult i64 %i, %n
  br i1 %c, label %b, label %x
b:
  %p = getelementptr i8, ptr %a, i64 %i
  %q = bitcast ptr %p to ptr
  store i8 1, ptr %q
  %j = add i64 %i, 1
  br label %l
x:
  %r = load i8, ptr %a
  ret i8 %r
}
define i8 @tgt_store_through_bitcast(i64 noundef %n) {
e:
  %a = alloca [4 x i8]
  store i32 0, ptr %a
  br label %l
l:
  %i = phi i64 [0, %e], [%j, %b]
  %c = icmp ult i64 %i, %n
  br i1 %c, label %b, label %x
b:
  %p = getelementptr i8, ptr %a, i64 %i
  %q = bitcast ptr %p to ptr
  store i8 1, ptr %q
  %j = add i64 %i, 1
  br label %l
x:
  %r = load i8, ptr %a
  ret i8 0
}

define void @src_first_exception_kept() personality ptr @pers {
  invoke void @use(i32 0) to label %x unwind label %l
l:
  %e = landingpad i32 cleanup
  invoke void @use(i32 %e) to label %x unwind label %l
x:
  ret void
}
define void @tgt_first_exception_kept() personality ptr @pers {
  invoke void @use(i32 0) to label %x unwind label %p
p:
  %e = landingpad i32 cleanup
  br label %l
l:
  invoke void @use(i32 %e) to label %x unwind label %q
q:
  %f = landingpad i32 cleanup
  br label %l
x:
  ret void
}

define i1 @src_locals_met_in_a_loop(i8 noundef %n) {
e:
  %a = alloca i8
  %b = alloca i8
  br label %l
l:
  %i = phi i8 [0,%e],[%j,%m]
  %c = icmp ult i8 %i, %n
  br i1 %c, label %m, label %x
m:
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %b)
  %j = add i8 %i, 1
  br label %l
x:
  %r = icmp eq ptr %a, %b
  ret i1 %r
}
define i1 @tgt_locals_met_in_a_loop(i8 noundef %n) {
  %a = alloca i8
  %b = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @llvm.lifetime.end.p0(ptr %b)
  %r = icmp eq ptr %a, %b
  ret i1 %r
}

define void @src_made_builtin(ptr %p) {
  call void @free(ptr %p) nobuiltin
  ret void
}
define void @tgt_made_builtin(ptr %p) {
  call void @free(ptr %p) builtin
  ret void
}

define i8 @src_range_of_undef() {
  br label %l
l:
  br i1 true, label %x0, label %l
x0:
  ret i8 undef
}
define i8 @tgt_range_of_undef() {
  br label %l
l:
  br i1 true, label %x0, label %l
x0:
  %a = alloca i8
  %x = load i8, ptr %a, !range !{i8 0, i8 2}
  ret i8 %x
}

define float @src_flags_on_a_copy(float %x) {
  ret float %x
}
define float @tgt_flags_on_a_copy(float %x) {
  %r = call nnan float @llvm.ssa.copy.f32(float %x)
  ret float %r
}
