; RUN: midend-opt -passes=argpromotion -S %s | FileCheck %s

; The store is now one through an argument.
; CHECK: @set.argprom(ptr
; CHECK-NOT: argmem: read
define internal void @set(ptr %pp) noinline nounwind willreturn nosync memory(readwrite, argmem: read) {
  %p = load ptr, ptr %pp
  store i32 7, ptr %p
  ret void
}
define i32 @main() {
  %x = alloca i32
  %pp = alloca ptr
  store i32 1, ptr %x
  store ptr %x, ptr %pp
  call void @set(ptr %pp)
  %r = load i32, ptr %x
  ret i32 %r
}
