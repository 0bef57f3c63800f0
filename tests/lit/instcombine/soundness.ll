; RUN: midend-opt -passes=instcombine -S %s | FileCheck %s

; In each of these, the select hides the poison that its other arm gives for the tested value.
; CHECK-LABEL: @argument_attribute(
; CHECK: select
define i8 @argument_attribute(i8 %x) {
  %c = icmp eq i8 %x, 0
  %a = call i8 @llvm.ctpop.i8(i8 range(i8 1, 0) %x)
  %s = select i1 %c, i8 0, i8 %a
  ret i8 %s
}

; CHECK-LABEL: @cast_flag(
; CHECK: select
define i16 @cast_flag(i8 %x) {
  %c = icmp eq i8 %x, -1
  %a = zext nneg i8 %x to i16
  %s = select i1 %c, i16 255, i16 %a
  ret i16 %s
}

; The divisor counts as zero, so the quotient may be a NaN.
; CHECK-LABEL: @flushed_constant(
; CHECK: fcmp uno
define i1 @flushed_constant(i8 %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %f = uitofp i8 %x to double
  %q = fdiv double %f, 0x1
  %r = fcmp uno double %q, 0.0
  ret i1 %r
}

declare ptr @allocate(i64) allockind("alloc,uninitialized") "alloc-family"="pool"
declare void @release(ptr, ptr allocptr) allockind("free") "alloc-family"="pool"

; CHECK-LABEL: @frees_another(
; CHECK: call void @release(
define void @frees_another(ptr %p) {
  %pool = call ptr @allocate(i64 4)
  call void @release(ptr %pool, ptr %p)
  ret void
}

; CHECK-LABEL: @flushed_comparison(
; CHECK-NOT: ret i1 false
; CHECK: }
define i1 @flushed_comparison(i1 %c) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %s = select i1 %c, double 0x1, double 1.0
  %r = fcmp oeq double %s, 0.0
  ret i1 %r
}

; CHECK-LABEL: @flushed_equality(
; CHECK: select
define double @flushed_equality(double %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %c = fcmp oeq double %x, 0.0
  %s = select nsz i1 %c, double 0.0, double %x
  ret double %s
}

; CHECK-LABEL: @precision_of_one_input(
; CHECK: fdiv float %{{.*}}, %z{{$}}
define float @precision_of_one_input(i1 %c, float %x, float %y, float %z) {
  br i1 %c, label %a, label %b
a:
  %rough = fdiv float %x, %z, !fpmath !{float 2.5}
  br label %join
b:
  %exact = fdiv float %y, %z
  br label %join
join:
  %r = phi float [ %rough, %a ], [ %exact, %b ]
  ret float %r
}

; The second store gives the bytes the type by which they are read later.
; CHECK-LABEL: @store_of_a_new_type(
; CHECK: store i64 %x, ptr %p
define void @store_of_a_new_type(ptr %p) {
  %x = load i64, ptr %p, !tbaa !{!{!"long", !{!"root"}, i64 0}, !{!"long", !{!"root"}, i64 0}, i64 0}
  store i64 %x, ptr %p, !tbaa !{!{!"long long", !{!"root"}, i64 0}, !{!"long long", !{!"root"}, i64 0}, i64 0}
  ret void
}

; CHECK-LABEL: @type_without_zero(
; CHECK: freeze target("opaque") poison
define target("opaque") @type_without_zero() {
  %r = freeze target("opaque") poison
  ret target("opaque") %r
}

; CHECK-LABEL: @square_of_undef(
; CHECK: [[X:%.*]] = freeze float %x
; CHECK: fmul float [[X]], [[X]]
define float @square_of_undef(float %x) {
  %r = call float @powf(float %x, float 2.0) memory(none)
  ret float %r
}
declare float @powf(float, float)

; The sanitizer needs the markers to see the use after the scope.
; CHECK-LABEL: @empty_scope(
; CHECK: call void @llvm.lifetime.end
define void @empty_scope(ptr %sees) sanitize_address {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.lifetime.end.p0(ptr %slot)
  call void %sees(ptr %slot)
  ret void
}
