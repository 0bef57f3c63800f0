; ModuleID = 'everything.ll'
source_filename = "everything.c"
target datalayout = "e-i64:64-n32:64"
target triple = "x86_64-unknown-linux-gnu"

module asm "nop"

%pair = type { i32, %"two words" }
%"two words" = type <{ i8, [2 x half] }>
%hidden = type opaque

$table = comdat largest

@table = weak_odr constant [2 x ptr] [ptr @memory, ptr blockaddress(@control, %case)], section "data", comdat, align 8
@text = private unnamed_addr constant [5 x i8] c"\22\\\C3\A9\00"
@0 = internal thread_local(localexec) addrspace(3) global %pair { i32 -1, %"two words" zeroinitializer }
@floats = global { float, double, x86_fp80, fp128, bfloat } { float 0x3FB99999A0000000, double -1.500000e+00, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000003FFF000000000000, bfloat 0xR3F80 }
@offset = global i64 sub nsw (i64 ptrtoint (ptr getelementptr inbounds nuw (i8, ptr @text, i64 1) to i64), i64 ptrtoint (ptr @text to i64))
@outside = external global %hidden, !note !0

@other = hidden alias i8, getelementptr (i8, ptr @text, i64 2)

@picked = ifunc void (), ptr @resolver

define ptr @resolver() {
  ret ptr dso_local_equivalent @memory
}

define <2 x i1> @arithmetic(i32 %0, <2 x float> %v, <vscale x 4 x i8> %"s v") {
  %2 = add nuw nsw i32 %0, 1
  %3 = or disjoint i32 %2, undef
  %4 = zext nneg i32 %3 to i128
  %5 = icmp samesign ult i128 %4, poison
  %6 = fmul nnan contract <2 x float> %v, splat (float 2.000000e+00)
  %7 = shufflevector <2 x float> %6, <2 x float> poison, <2 x i32> <i32 1, i32 poison>
  %8 = select fast i1 %5, <2 x float> %7, <2 x float> %v
  %9 = extractelement <vscale x 4 x i8> %"s v", i64 0
  %10 = insertvalue { i8, i8 } poison, i8 %9, 1
  %11 = freeze { i8, i8 } %10
  %12 = fcmp uno <2 x float> %8, zeroinitializer
  ret <2 x i1> %12
}

; Function Attrs: nounwind memory(argmem: readwrite)
define void @memory(ptr noalias align 8 captures(none) %p, ...) #0 {
entry:
  %slot = alloca %pair, i32 2, align 4
  %field = getelementptr inbounds %pair, ptr %slot, i64 0, i32 1
  %seen = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4, !range !1
  store i32 %seen, ptr %field, align 1, !note !0
  %swap = cmpxchg weak ptr %p, i32 0, i32 1 acq_rel monotonic, align 4
  %old = atomicrmw fadd ptr %p, float 1.000000e+00 seq_cst, align 4
  fence release
  %next = va_arg ptr %p, i32
  musttail call void (ptr, ...) @memory(ptr %p, ...)
  ret void
}

define i32 @control(i32 %n, ptr %to) personality ptr @resolver {
entry:
  switch i32 %n, label %loop [
    i32 1, label %case
    i32 2, label %loop
  ]

case:                                             ; preds = %case, %entry
  indirectbr ptr %to, [label %case]

loop:                                             ; preds = %jump, %entry, %entry
  %i = phi i32 [ 0, %entry ], [ 0, %entry ], [ %j, %jump ]
  %j = invoke fastcc range(i32 0, 9) i32 %to(i32 signext %i) #1 [ "deopt"(i32 %n) ]
          to label %jump unwind label %pad

jump:                                             ; preds = %loop
  callbr void asm sideeffect "jmp ${0:l}", "!i"()
          to label %loop [label %dead]

pad:                                              ; preds = %loop
  %e = landingpad { ptr, i32 }
          cleanup
          catch ptr null
          filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %e

dead:                                             ; preds = %jump
  unreachable
}

define void @funclets() personality ptr @resolver {
entry:
  invoke void @funclets()
          to label %done unwind label %dispatch

dispatch:                                         ; preds = %entry
  %switch = catchswitch within none [label %handler] unwind label %clean

handler:                                          ; preds = %dispatch
  %catch = catchpad within %switch [ptr null, i32 64]
  catchret from %catch to label %done

clean:                                            ; preds = %dispatch
  %cleanup = cleanuppad within none []
  cleanupret from %cleanup unwind to caller

done:                                             ; preds = %handler, %entry
  ret void
}

attributes #0 = { nounwind memory(argmem: readwrite) "frame-pointer"="all" }
attributes #1 = { cold }

!0 = distinct !{!0, !"a\0Anote", null, ptr @text}
!1 = !{i32 0, i32 5}
