; RUN: midend-opt -passes='function(simplifycfg),always-inline,function(gvn)' -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll

; The load through %p never runs. Speculated and then inlined, it gets a scope that the caller's load must not inherit.
; CHECK-LABEL: @run(
; CHECK: store i32 2
; CHECK-NEXT: load i32, ptr %x, align 4{{$}}
@seen = global i32 0
define internal i32 @f(ptr noalias align 4 dereferenceable(4) %p, ptr %q, i1 %c, i1 %d) alwaysinline {
entry:
  br i1 %d, label %note, label %go
note:
  store i32 1, ptr @seen
  br label %go
go:
  store i32 2, ptr %q
  br i1 %c, label %read, label %end
read:
  %v = load i32, ptr %p
  br label %end
end:
  %r = phi i32 [ %v, %read ], [ 0, %go ]
  ret i32 %r
}
define i32 @run(ptr %x, ptr %y, i1 %c) noinline {
  store i32 1, ptr %x
  %r = call i32 @f(ptr %x, ptr %y, i1 %c, i1 false)
  %l = load i32, ptr %x
  %s = add i32 %r, %l
  ret i32 %s
}
