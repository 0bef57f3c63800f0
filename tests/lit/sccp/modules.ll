; RUN: midend-opt -passes=ipsccp -S %s | FileCheck %s

; CHECK-NOT: @mode
; CHECK: @escapes =
@mode = internal global i32 3
@escapes = global ptr @taken
@cell = global i32 0
declare void @use(...)

; CHECK-LABEL: define internal i32 @scale(
; CHECK-NEXT: ret i32 21
define internal i32 @scale(i32 %x) {
  %factor = load i32, ptr @mode
  %product = mul i32 %x, %factor
  ret i32 %product
}

; CHECK-LABEL: define internal i32 @taken(
; CHECK-NEXT: ret i32 %x
define internal i32 @taken(i32 %x) {
  ret i32 %x
}

define weak i32 @replaceable() {
  ret i32 1
}

; CHECK: memory(write, inaccessiblemem: none, errnomem: none)
; CHECK-LABEL: define internal void @clear(
; CHECK-NEXT: store i32 0, ptr @cell
define internal void @clear(ptr %p) memory(argmem: write) {
  store i32 0, ptr %p
  ret void
}

; CHECK-LABEL: define internal void @copied(
; CHECK-NEXT: store i32 0, ptr %p
define internal void @copied(ptr byval(i32) %p) {
  store i32 0, ptr %p
  ret void
}

; CHECK-LABEL: define i32 @caller(
; CHECK: @use(i32 21, i32 %b, i32 %c)
; CHECK: ret i32 %last
define i32 @caller(i32 %unused) {
  store i32 3, ptr @mode
  %a = call i32 @scale(i32 7)
  %b = call i32 @taken(i32 7)
  %c = call i32 @replaceable()
  call void @clear(ptr @cell)
  call void @copied(ptr byval(i32) @cell)
  call void (...) @use(i32 %a, i32 %b, i32 %c)
  %last = musttail call i32 @scale(i32 7)
  ret i32 %last
}
