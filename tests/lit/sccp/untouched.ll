; RUN: midend-opt -passes=ipsccp -S %s | FileCheck %s

declare void @use(i8)

; The caller keeps its freeze, and both uses must see one value.
; CHECK-LABEL: @callee(
; CHECK: call void @use(i8 %x)
define internal void @callee(i8 %x) {
  call void @use(i8 %x)
  ret void
}

define void @not_optimized(i1 %c) noinline optnone {
  %x = select i1 %c, i8 poison, i8 1
  %f = freeze i8 %x
  call void @use(i8 %f)
  call void @callee(i8 %f)
  ret void
}

define ptr @nothing(ptr %p) {
  ret ptr null
}

; CHECK-LABEL: define ptr @cast_after_musttail(
; CHECK: ret ptr %cast
define ptr @cast_after_musttail(ptr %p) {
  %r = musttail call ptr @nothing(ptr %p)
  %cast = bitcast ptr %r to ptr
  ret ptr %cast
}
