; RUN: midend-opt -passes=inferattrs,function-attrs -S %s | FileCheck %s --check-prefix=ATTRS
; RUN: midend-opt -passes=deadargelim,globalopt,elim-avail-extern,globaldce -S %s | FileCheck %s --implicit-check-not=unused

; CHECK: @never_written = internal unnamed_addr constant i32 4
; CHECK: @written = internal global i32 0
@never_written = internal global i32 4
@written = internal global i32 0
@unused_variable = internal global i32 0

; ATTRS: declare i64 @strlen(ptr readonly captures(none))
declare i64 @strlen(ptr)

; ATTRS: Function Attrs: nofree norecurse nosync nounwind willreturn memory(argmem: read)
; ATTRS-NEXT: @length(ptr readonly captures(none) %p)
define i64 @length(ptr %p) {
  %n = call i64 @strlen(ptr %p)
  ret i64 %n
}

; Another copy, optimized in another way, may be the one that is linked.
; ATTRS: define weak_odr void @inexact(ptr %p) {
define weak_odr void @inexact(ptr %p) {
  ret void
}

; ATTRS: Function Attrs: nofree nosync nounwind memory(none)
; ATTRS-NEXT: @recurses(
define void @recurses() {
  call void @recurses()
  ret void
}

; CHECK: define internal void @helper(i32 %x)
define internal i32 @helper(i32 %unused, i32 %x) {
  store i32 %x, ptr @written
  store i32 %x, ptr @unused_variable
  ret i32 %x
}

define internal void @unused_cycle() {
  call void @unused_cycle()
  ret void
}

; CHECK: declare i32 @elsewhere()
define available_externally i32 @elsewhere() {
  ret i32 1
}

; CHECK: call void @helper(i32 %a)
define i32 @root() {
  %a = load i32, ptr @never_written
  call i32 @helper(i32 0, i32 %a)
  call i32 @elsewhere()
  %b = load i32, ptr @written
  ret i32 %b
}
