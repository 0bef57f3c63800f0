; A scope that a loop declares is about one trip. Code after the loop may name it, and then belongs to the last.
; RUN: midend-opt -passes='loop-rotate,gvn' -S %s | FileCheck %s --check-prefix=ROTATED
; RUN: midend-opt -passes='loop-unroll-full,gvn' -S %s | FileCheck %s --check-prefix=UNROLLED
; RUN: midend-opt -passes='loop-deletion,licm' -S %s | FileCheck %s --check-prefix=DELETED
; RUN: midend-opt -passes='inline,function(licm)' -S %s | FileCheck %s --check-prefix=INLINED

; ROTATED-LABEL: @rotated(
; ROTATED-NOT: ret i32 0
; ROTATED: {{^}}}
define i32 @rotated(ptr %p, ptr %q, i32 %n) {
entry:
  store i32 0, ptr %q
  br label %header
header:
  %i = phi i32 [0, %entry], [%next, %body]
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %more = icmp ne i32 %i, %n
  br i1 %more, label %body, label %done
body:
  store i32 1, ptr %p, !alias.scope !2
  %next = add i32 %i, 1
  br label %header
done:
  %last = load i32, ptr %q, !noalias !2
  ret i32 %last
}

; UNROLLED-LABEL: @unrolled(
; UNROLLED: %last = load i32
define i32 @unrolled(ptr %p, ptr %q) {
entry:
  store i32 0, ptr %q
  br label %header
header:
  %i = phi i32 [0, %entry], [%next, %body]
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %more = icmp ne i32 %i, 1
  br i1 %more, label %body, label %done
body:
  store i32 1, ptr %p, !alias.scope !2
  %next = add i32 %i, 1
  br label %header
done:
  %last = load i32, ptr %q, !noalias !2
  ret i32 %last
}

; DELETED-LABEL: @deleted(
; DELETED: read:
; DELETED-NEXT: load i32
define i32 @deleted(ptr %p, ptr align 4 dereferenceable(4) %q, i32 %n) {
entry:
  br label %outer
outer:
  %i = phi i32 [0, %entry], [%next, %latch]
  %sum = phi i32 [0, %entry], [%total, %latch]
  br label %idle
idle:
  %j = phi i32 [0, %outer], [%step, %idle]
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %step = add i32 %j, 1
  %again = icmp ne i32 %step, 100
  br i1 %again, label %idle, label %choose
choose:
  %odd = trunc i32 %i to i1
  br i1 %odd, label %read, label %write
read:
  %value = load i32, ptr %q, !noalias !2
  br label %latch
write:
  store i32 %i, ptr %p, !alias.scope !2
  br label %latch
latch:
  %term = phi i32 [%value, %read], [0, %write]
  %total = add i32 %sum, %term
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %outer, label %done
done:
  ret i32 %total
}

; A scope with no declaration is about one call of its function.
define internal i32 @undeclared(ptr %p, ptr %q, i1 %reads, i32 %i) {
  br i1 %reads, label %read, label %write
read:
  %value = load i32, ptr %q, !noalias !2
  ret i32 %value
write:
  store i32 %i, ptr %p, !alias.scope !2
  ret i32 0
}

; INLINED-LABEL: @inlined(
; INLINED: read.i:
; INLINED-NEXT: load i32
define i32 @inlined(ptr %p, ptr align 4 dereferenceable(4) %q, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %sum = phi i32 [0, %entry], [%total, %loop]
  %odd = trunc i32 %i to i1
  %term = call i32 @undeclared(ptr %p, ptr %q, i1 %odd, i32 %i)
  %total = add i32 %sum, %term
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
