; RUN: midend-opt -passes=deadargelim -S %s | FileCheck %s

; The first argument goes in a register.
; CHECK: @method(ptr %this, ptr inalloca(i32) %area)
define internal x86_thiscallcc void @method(ptr %this, ptr inalloca(i32) %area) {
  store i32 1, ptr %area
  ret void
}

; The metadata counts arguments.
; CHECK: @broker(i32 %unused, ptr %callback, ptr %payload)
define internal void @broker(i32 %unused, ptr %callback, ptr %payload) !callback !0 {
  call void %callback(ptr %payload)
  ret void
}

define void @caller(ptr %p) {
  %area = alloca inalloca i32
  call x86_thiscallcc void @method(ptr null, ptr inalloca(i32) %area)
  call void @broker(i32 1, ptr %p, ptr %p)
  ret void
}

!0 = !{!1}
!1 = !{i64 1, i64 2, i1 false}
