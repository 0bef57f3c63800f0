; RUN: midend-opt -passes=dse -data-layout=e -S %s | FileCheck %s

declare void @may_unwind() memory(none)
declare i1 @more() memory(none) nounwind
declare void @sees(ptr)
declare void @sets(ptr initializes((0, 4))) memory(argmem: readwrite) nounwind
declare void @free(ptr allocptr) allockind("free") nounwind memory(argmem: readwrite, inaccessiblemem: readwrite)
declare noalias ptr @calloc(i64, i64) allockind("alloc,zeroed") nounwind

; CHECK-LABEL: @on_all_paths(
; CHECK-NOT: store i32 0
; CHECK: store i32 9, ptr %q
; CHECK-NOT: store i32 0
; CHECK: store i32 2
define void @on_all_paths(i1 %c, ptr %p, ptr %q) {
  store i32 0, ptr %p
  store i32 9, ptr %q
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %p
  store i32 1, ptr %q
  ret void
right:
  store i32 2, ptr %p
  ret void
}

; CHECK-LABEL: @seen_when_unwinding(
; CHECK-NOT: store i32 1, ptr %slot
; CHECK: store i32 1, ptr %p
define void @seen_when_unwinding(ptr %p) {
  %slot = alloca i32
  store i32 1, ptr %slot
  store i32 1, ptr %p
  call void @may_unwind()
  store i32 2, ptr %slot
  store i32 2, ptr %p
  call void @sees(ptr %slot)
  ret void
}

; CHECK-LABEL: @of_two_equal_stores_one_stays(
; CHECK-NEXT: store i32 1
; CHECK-NEXT: ret void
define void @of_two_equal_stores_one_stays(ptr %p) {
  store i32 1, ptr %p
  store i32 1, ptr %p
  ret void
}

; The last store overwrites only the last element.
; CHECK-LABEL: @other_iterations(
; CHECK: store i32 1
define void @other_iterations(ptr %a) {
entry:
  br label %loop
loop:
  %p = phi ptr [%a, %entry], [%next, %loop]
  store i32 1, ptr %p
  %next = getelementptr i32, ptr %p, i64 1
  %c = call i1 @more()
  br i1 %c, label %loop, label %end
end:
  store i32 2, ptr %p
  ret void
}

; CHECK-LABEL: @shortened(
; CHECK-NEXT: [[REST:%.*]] = getelementptr i8, ptr %p, i64 8
; CHECK-NEXT: memset{{.*}}[[REST]], i8 0, i64 24,
define void @shortened(ptr %p, i64 %x) {
  call void @llvm.memset.p0.i64(ptr align 8 %p, i8 0, i64 32, i1 false)
  store i64 %x, ptr %p
  ret void
}

; CHECK-LABEL: @merged(
; CHECK-NEXT: store i32 513, ptr %p
; CHECK-NOT: store
define void @merged(ptr %p) {
  store i32 1, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 2, ptr %q
  ret void
}

; CHECK-LABEL: @the_object_ends_or_is_set(
; CHECK-NOT: store
; CHECK: ret void
define void @the_object_ends_or_is_set(ptr %p, ptr %q) {
  store i32 1, ptr %q
  call void @sets(ptr %q)
  store i32 1, ptr %p
  call void @free(ptr %p)
  ret void
}

; CHECK-LABEL: @zero_already(
; CHECK-NEXT: @calloc
; CHECK-NEXT: ret
define ptr @zero_already() {
  %p = call ptr @calloc(i64 4, i64 4)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 16, i1 false)
  store i32 0, ptr %p
  ret ptr %p
}

; CHECK-LABEL: @volatile_and_released(
; CHECK-COUNT-3: store
define void @volatile_and_released(ptr %p) {
  store volatile i32 1, ptr %p
  store i32 2, ptr %p
  fence release
  store i32 3, ptr %p
  ret void
}

; CHECK-LABEL: @read_after_second_return(
; CHECK: store i32 1, ptr %p
define i32 @read_after_second_return(ptr %buffer) {
  %p = call ptr @calloc(i64 1, i64 4)
  %again = call i1 @save(ptr %buffer)
  br i1 %again, label %second, label %first
first:
  store i32 1, ptr %p
  call void @jump(ptr %buffer)
  unreachable
second:
  %v = load i32, ptr %p
  ret i32 %v
}
declare i1 @save(ptr) returns_twice
declare void @jump(ptr) nounwind

; CHECK-LABEL: @assembly(
; CHECK: call void asm sideeffect
define void @assembly() {
  %slot = alloca i32
  call void asm sideeffect "", "r"(ptr captures(none) %slot) memory(argmem: write) nounwind willreturn
  ret void
}
