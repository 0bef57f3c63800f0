; RUN: midend-opt -passes=newgvn -data-layout=e-ni:1 -S %s | FileCheck %s --check-prefixes=CHECK,LITTLE
; RUN: midend-opt -passes=newgvn -data-layout=E-ni:1 -S %s | FileCheck %s --check-prefixes=CHECK,BIG

@table = constant [2 x i32] [i32 11, i32 22]
declare void @use(...)
declare i1 @more() memory(none)

; CHECK-LABEL: @part_of_a_store(
; LITTLE: lshr i32 %x, 8
; BIG: lshr i32 %x, 16
; CHECK-NOT: load
define i8 @part_of_a_store(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  %v = load i8, ptr %q
  ret i8 %v
}

; A cast of the whole vector would be poison if the other lane were.
; CHECK-LABEL: @one_lane(
; CHECK: extractelement <2 x i32> %x, i64 1
define i32 @one_lane(ptr %p, <2 x i32> %x) {
  store <2 x i32> %x, ptr %p
  %q = getelementptr i8, ptr %p, i64 4
  %v = load i32, ptr %q
  ret i32 %v
}

; CHECK-LABEL: @some_lanes(
; CHECK: shufflevector <4 x i32> %x, <4 x i32> poison, <2 x i32> <i32 1, i32 2>
define <2 x i32> @some_lanes(ptr %p, <4 x i32> %x) {
  store <4 x i32> %x, ptr %p
  %q = getelementptr i8, ptr %p, i64 4
  %v = load <2 x i32>, ptr %q
  ret <2 x i32> %v
}

; CHECK-LABEL: @non_integral(
; CHECK: load i64
define i64 @non_integral(ptr %p, ptr addrspace(1) %x) {
  store ptr addrspace(1) %x, ptr %p
  %v = load i64, ptr %p
  ret i64 %v
}

; CHECK-LABEL: @block_operations(
; CHECK: @use(i16 257, i64 %beyond, i32 22)
define void @block_operations(ptr noalias %p, ptr noalias %q) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 4, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr @table, i64 8, i1 false)
  %set = load i16, ptr %p
  %beyond = load i64, ptr %p
  %second = getelementptr i32, ptr %q, i64 1
  %copied = load i32, ptr %second
  call void (...) @use(i16 %set, i64 %beyond, i32 %copied)
  ret void
}

; CHECK-LABEL: @stores_what_it_loaded(
; CHECK-NOT: store
; CHECK: ret i32 0
define i32 @stores_what_it_loaded(ptr %p) {
entry:
  %first = load i32, ptr %p
  br label %loop
loop:
  %v = load i32, ptr %p
  store i32 %v, ptr %p
  %c = call i1 @more()
  br i1 %c, label %loop, label %end
end:
  %d = sub i32 %v, %first
  ret i32 %d
}

; The store is beside the load in one iteration, and on it in the next.
; CHECK-LABEL: @earlier_iteration(
; CHECK: ret i32 %v
define i32 @earlier_iteration() {
entry:
  %a = alloca [9 x i32]
  br label %loop
loop:
  %p = phi ptr [%a, %entry], [%next, %loop]
  %v = load i32, ptr %p
  %next = getelementptr i32, ptr %p, i64 1
  store i32 5, ptr %next
  %c = call i1 @more()
  br i1 %c, label %loop, label %end
end:
  ret i32 %v
}

; CHECK-LABEL: @release_then_acquire(
; CHECK: @use(i32 1, i32 %b)
define void @release_then_acquire(ptr noalias %p) {
  store i32 1, ptr %p
  fence release
  %a = load i32, ptr %p
  fence acquire
  %b = load i32, ptr %p
  call void (...) @use(i32 %a, i32 %b)
  ret void
}

; Later loads with the second tag would look past the first store.
; CHECK-LABEL: @same_bytes_new_type(
; CHECK-COUNT-2: store i64 0
define void @same_bytes_new_type(ptr %p) {
  store i64 0, ptr %p, !tbaa !{!1, !1, i64 0}
  call void (...) @use() memory(read)
  store i64 0, ptr %p, !tbaa !{!2, !2, i64 0}
  ret void
}
!0 = !{!"root"}
!1 = !{!"long", !0, i64 0}
!2 = !{!"long long", !0, i64 0}

; CHECK-LABEL: @before_and_after_escape(
; CHECK: @use(i32 1, i32 %b)
define void @before_and_after_escape() {
  %slot = alloca i32
  store i32 1, ptr %slot
  call void (...) @use()
  %a = load i32, ptr %slot
  call void (...) @use(ptr %slot) memory(inaccessiblemem: write)
  call void (...) @use()
  %b = load i32, ptr %slot
  call void (...) @use(i32 %a, i32 %b)
  ret void
}

; The phi holds an address of the last round, though no block of the cycle dominates the other.
; CHECK-LABEL: @irreducible_arm(
; CHECK: %v = load i8, ptr %here
define i8 @irreducible_arm(i1 %c, ptr noalias %other) {
entry:
  %array = call noalias ptr @zeroed()
  br i1 %c, label %read, label %write
read:
  %i = call i64 @next_index()
  %here = getelementptr i8, ptr %array, i64 %i
  %v = load i8, ptr %here
  %after = getelementptr i8, ptr %here, i64 1
  %found = icmp ne i8 %v, 0
  br i1 %found, label %end, label %write
write:
  %p = phi ptr [ %other, %entry ], [ %after, %read ]
  store i8 7, ptr %p
  br label %read
end:
  ret i8 %v
}
declare ptr @zeroed() allockind("alloc,zeroed")
declare i64 @next_index() memory(inaccessiblemem: readwrite)

; CHECK-LABEL: @object_at_null(
; CHECK: store i8 1, ptr %p
define void @object_at_null(ptr noalias %p) null_pointer_is_valid {
  %c = icmp eq ptr %p, null
  br i1 %c, label %low, label %end
low:
  store i8 1, ptr %p
  br label %end
end:
  ret void
}

; The lanes are three bytes apart, though an i24 by itself takes four.
; CHECK-LABEL: @packed_lanes(
; CHECK: ret i8 2
define i8 @packed_lanes(ptr %p) {
  %byte = getelementptr i8, ptr %p, i64 3
  %lane = getelementptr <4 x i24>, ptr %p, i64 0, i64 1
  store i8 1, ptr %byte
  store i8 2, ptr %lane
  %v = load i8, ptr %byte
  ret i8 %v
}
