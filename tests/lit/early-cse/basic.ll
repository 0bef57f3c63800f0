; RUN: midend-opt -passes=early-cse -S %s | FileCheck %s --check-prefixes=CHECK,PLAIN
; RUN: midend-opt -passes='early-cse<memssa>' -S %s | FileCheck %s --check-prefixes=CHECK,MEMSSA

declare void @use(...)
declare i32 @reads(ptr) memory(read) nounwind
declare i32 @together(i32) convergent memory(none) nounwind willreturn

; CHECK-LABEL: @commuted(
; CHECK-NEXT: %a = add nuw i32 %x, %y
; CHECK-NEXT: %c = icmp slt i32 %x, %y
; CHECK-NEXT: @use(i32 %a, i32 %a, i1 %c, i1 %c)
define void @commuted(i32 %x, i32 %y) {
  %a = add nuw nsw i32 %x, %y
  %b = add nuw i32 %y, %x
  %c = icmp slt i32 %x, %y
  %d = icmp sgt i32 %y, %x
  call void (...) @use(i32 %a, i32 %b, i1 %c, i1 %d)
  ret void
}

; CHECK-LABEL: @one_address_two_spellings(
; CHECK: @use(ptr %a, ptr %a)
define void @one_address_two_spellings(ptr %p) {
  %a = getelementptr {i32, i32}, ptr %p, i64 0, i32 1
  %b = getelementptr i8, ptr %p, i64 4
  call void (...) @use(ptr %a, ptr %b)
  ret void
}

; CHECK-LABEL: @siblings(
; CHECK: %a = mul
; CHECK: %b = mul
define i32 @siblings(i1 %c, i32 %x) {
  br i1 %c, label %left, label %right
left:
  %a = mul i32 %x, %x
  ret i32 %a
right:
  %b = mul i32 %x, %x
  ret i32 %b
}

; CHECK-LABEL: @past_another_object(
; PLAIN: ret i32 %v
; MEMSSA: ret i32 1
define i32 @past_another_object(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @calls(
; CHECK: @use(i32 %a, i32 %a, i32 %c)
define void @calls(ptr %p) {
  %a = call i32 @reads(ptr %p)
  %b = call i32 @reads(ptr %p)
  store i32 0, ptr %p
  %c = call i32 @reads(ptr %p)
  call void (...) @use(i32 %a, i32 %b, i32 %c)
  ret void
}

; CHECK-LABEL: @convergent_in_another_block(
; CHECK: @use(i32 %a, i32 %b)
define void @convergent_in_another_block(i1 %c) {
  %a = call i32 @together(i32 0)
  br i1 %c, label %some, label %end
some:
  %b = call i32 @together(i32 0)
  call void (...) @use(i32 %a, i32 %b)
  br label %end
end:
  ret void
}

; CHECK-LABEL: @atomic_needs_atomic(
; CHECK: @use(i32 %a, i32 %b, i32 %b, i32 %d)
define void @atomic_needs_atomic(ptr %p) {
  %a = load i32, ptr %p
  %b = load atomic i32, ptr %p unordered, align 4
  %c = load i32, ptr %p
  %d = load volatile i32, ptr %p
  call void (...) @use(i32 %a, i32 %b, i32 %c, i32 %d)
  ret void
}

; CHECK-LABEL: @overwritten(
; CHECK-NEXT: store i32 2
; CHECK-NEXT: @use
; CHECK-NEXT: store i32 3
define void @overwritten(ptr %p) {
  store i32 1, ptr %p
  store i32 2, ptr %p
  call void (...) @use() memory(none)
  store i32 3, ptr %p
  ret void
}
