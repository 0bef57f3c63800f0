; RUN: midend-opt -passes=sroa,instsimplify -S %s | FileCheck %s --check-prefixes=CHECK,LITTLE
; RUN: midend-opt -passes=sroa,instsimplify -data-layout=E -S %s | FileCheck %s --check-prefixes=CHECK,BIG
declare void @reads(ptr readonly captures(none))
declare void @writes(ptr captures(none))

; CHECK-LABEL: @fill_then_copy(
; CHECK-NEXT: ret i32 16843009
define i32 @fill_then_copy() {
  %a = alloca { i32, i32 }
  %b = alloca { i32, i32 }
  call void @llvm.memset.p0.i64(ptr %a, i8 1, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 8, i1 false)
  %f = getelementptr i8, ptr %b, i64 4
  %v = load i32, ptr %f
  ret i32 %v
}

; CHECK-LABEL: @byte_order(
; LITTLE-NEXT: ret i8 2
; BIG-NEXT: ret i8 1
define i8 @byte_order() {
  %a = alloca i16
  store i16 258, ptr %a
  %v = load i8, ptr %a
  ret i8 %v
}

; CHECK-LABEL: @overlapping_move(
; LITTLE-NEXT: ret i32 50462977
; BIG-NEXT: ret i32 67371778
define i32 @overlapping_move() {
  %a = alloca i32
  store i32 67305985, ptr %a
  %b = getelementptr i8, ptr %a, i64 1
  call void @llvm.memmove.p0.p0.i64(ptr %b, ptr %a, i64 3, i1 false)
  %v = load i32, ptr %a
  ret i32 %v
}

; CHECK-LABEL: @lane(
; CHECK-NEXT: [[V:%.*]] = extractelement <4 x float> %x, i64 2
; CHECK-NEXT: ret float [[V]]
define float @lane(<4 x float> %x) {
  %a = alloca <4 x float>
  store <4 x float> %x, ptr %a
  %p = getelementptr float, ptr %a, i64 2
  %v = load float, ptr %p
  ret float %v
}

; CHECK-LABEL: @choice_of_slots(
; CHECK-NEXT: select i1 %c, i32 1, i32 2
define i32 @choice_of_slots(i1 %c) {
  %a = alloca i32
  %b = alloca i32
  store i32 1, ptr %a
  store i32 2, ptr %b
  %p = select i1 %c, ptr %a, ptr %b
  %v = load i32, ptr %p
  ret i32 %v
}

; The other pointer may not be readable, so it must not be loaded ahead of the choice.
; CHECK-LABEL: @choice_of_unknown(
; CHECK: load i32, ptr %p
define i32 @choice_of_unknown(i1 %c, ptr %other) {
  %a = alloca i32
  store i32 1, ptr %a
  %p = select i1 %c, ptr %a, ptr %other
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @lent(
; CHECK: store i32 1, ptr %a
; CHECK: store i32 2, ptr %b
; CHECK: add i32 1, %y
define i32 @lent() {
  %a = alloca i32
  %b = alloca i32
  store i32 1, ptr %a
  store i32 2, ptr %b
  call void @reads(ptr %a)
  call void @writes(ptr %b)
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  %v = add i32 %x, %y
  ret i32 %v
}

; CHECK-LABEL: @volatile_field(
; CHECK-NEXT: alloca i32
; CHECK-NEXT: store volatile i32 1
; CHECK-NEXT: ret i32 2
define i32 @volatile_field() {
  %a = alloca [2 x i32]
  %f = getelementptr i32, ptr %a, i64 1
  store volatile i32 1, ptr %a
  store i32 2, ptr %f
  %v = load i32, ptr %f
  ret i32 %v
}
