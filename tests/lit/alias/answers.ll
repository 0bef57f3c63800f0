; RUN: midend-opt -passes=aa-eval -disable-output %s 2>&1 | FileCheck %s
; RUN: midend-opt -passes='print<memoryssa>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=SSA

declare void @reads(ptr captures(none)) memory(argmem: read)

; CHECK-LABEL: Function: offsets:
; CHECK-DAG: PartialAlias: i64* %p, i32* %second
; CHECK-DAG: NoAlias: i32* %even, i32* %odd
; CHECK-DAG: NoAlias: i32* %even, i32* %second
; CHECK-DAG: MayAlias: i32* %odd, i32* %second
define void @offsets(ptr %p, i64 %i, i64 %j) {
  %second = getelementptr i32, ptr %p, i64 1
  %even = getelementptr [2 x i32], ptr %p, i64 %i, i64 0
  %odd = getelementptr [2 x i32], ptr %p, i64 %j, i64 1
  store i64 0, ptr %p
  store i32 0, ptr %second
  store i32 0, ptr %even
  store i32 0, ptr %odd
  ret void
}

; In 8 bits, i + 255 may be i - 1; and a stride of 12 says nothing modulo 12 once it wraps.
; CHECK-LABEL: Function: wrapping:
; CHECK-DAG: MayAlias: i16* %at, i16* %maybe
; CHECK-DAG: NoAlias: i16* %at, i16* %sure
; CHECK-DAG: MayAlias: i32* %x, i32* %y
define void @wrapping(ptr noalias %p, ptr noalias %q, i8 %i, i64 %m, i64 %n) {
  %wraps = add i8 %i, 255
  %exact = add nuw i8 %i, 2
  %a = zext i8 %i to i64
  %b = zext i8 %wraps to i64
  %c = zext i8 %exact to i64
  %at = getelementptr i8, ptr %p, i64 %a
  %maybe = getelementptr i8, ptr %p, i64 %b
  %sure = getelementptr i8, ptr %p, i64 %c
  %x = getelementptr [3 x i32], ptr %q, i64 %m, i64 0
  %y = getelementptr [3 x i32], ptr %q, i64 %n, i64 1
  store i16 0, ptr %at
  store i16 0, ptr %maybe
  store i16 0, ptr %sure
  store i32 0, ptr %x
  store i32 0, ptr %y
  ret void
}

; CHECK-LABEL: Function: escapes:
; CHECK-DAG: NoAlias: i8* %early, i8* %slot
; CHECK-DAG: MayAlias: i8* %late, i8* %slot
; CHECK-DAG: Just Ref: Ptr: i8* %slot
; CHECK-DAG: NoModRef: Ptr: i8* %early
define void @escapes(ptr %p) {
  %slot = alloca i8
  call void @reads(ptr %slot)
  %early = load ptr, ptr %p
  store ptr %slot, ptr %p
  %late = load ptr, ptr %p
  store i8 0, ptr %slot
  store i8 0, ptr %early
  store i8 0, ptr %late
  ret void
}

; CHECK-LABEL: Function: globals:
; CHECK-DAG: NoAlias: i8* %p, i8* @hidden
; CHECK-DAG: MayAlias: i8* %p, i8* @lent
@hidden = internal global [4 x i8] zeroinitializer
@lent = internal global i8 0
define void @globals(ptr captures(none) %p) {
  store i8 0, ptr %p
  store i8 0, ptr @hidden
  store i8 0, ptr getelementptr (i8, ptr @hidden, i64 1)
  store i8 0, ptr @lent
  call void @globals(ptr @lent)
  ret void
}

; CHECK-LABEL: Function: tags:
; CHECK-DAG: NoAlias: i32* %first, i32* %second
; CHECK-DAG: MayAlias: i32* %int, i32* %second
; CHECK-DAG: NoAlias: i32* %float, i32* %int
; CHECK-DAG: MayAlias: i8* %char, i32* %float
; CHECK-DAG: NoAlias: i8* %char, i32* %int
define void @tags(ptr %first, ptr %second, ptr %int, ptr %float, ptr %char) {
  store i32 0, ptr %first, !tbaa !{!4, !2, i64 0}
  load i32, ptr %second, !tbaa !{!4, !2, i64 4}
  store i32 0, ptr %int, !tbaa !{!2, !2, i64 0}, !alias.scope !{!5}
  load i32, ptr %float, !tbaa !{!3, !3, i64 0}
  store i8 0, ptr %char, !tbaa !{!1, !1, i64 0}, !noalias !{!5}
  ret void
}

; SSA-LABEL: function: loop
; SSA: ; 1 = MemoryDef(liveOnEntry)
; SSA: ; 2 = MemoryPhi({{.*}}{loop,3}
; SSA-NEXT: ; MemoryUse(1)
; SSA: ; MemoryUse(2)
; SSA: ; 3 = MemoryDef(2)
define void @loop(ptr noalias %p, ptr %q) {
entry:
  store i1 true, ptr %p
  br label %loop
loop:
  %a = load i1, ptr %p
  %b = load i1, ptr %q
  store i1 %a, ptr %q
  br i1 %b, label %loop, label %end
end:
  ret void
}

; The two offsets are far apart as signed numbers, and neighbours as addresses.
; CHECK-LABEL: Function: round_the_end:
; CHECK-NEXT: PartialAlias
define void @round_the_end(ptr %p) {
  %last = getelementptr i8, ptr %p, i64 9223372036854775807
  %first = getelementptr i8, ptr %p, i64 -9223372036854775808
  store i32 0, ptr %last
  store i32 0, ptr %first
  ret void
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"pair", !2, i64 0, !2, i64 4}
!5 = distinct !{!5, !6}
!6 = distinct !{!6}
