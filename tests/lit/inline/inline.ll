; RUN: midend-opt -passes=inline -S %s | FileCheck %s
; RUN: midend-opt -passes=always-inline -S %s | FileCheck %s --check-prefix=ALWAYS
; RUN: midend-opt -passes=inline -pass-remarks-missed=inline -disable-output %s 2>&1 | FileCheck %s --check-prefix=REMARK
declare void @use(ptr)
declare void @throws()
declare i32 @personality(...)
@type = external constant i8

; ALWAYS-NOT: @pick(
define internal i32 @pick(i1 %c) alwaysinline {
  br i1 %c, label %cheap, label %costly
cheap:
  ret i32 1
costly:
  call void @throws()
  ret i32 2
}

; CHECK-LABEL: @constant_argument(
; CHECK-NOT: call
; CHECK: ret i32 1
; ALWAYS: ret i32 1
define i32 @constant_argument() {
  %v = call i32 @pick(i1 true)
  ret i32 %v
}

define void @by_value(ptr byval(i64) %p) {
  tail call void @throws()
  call void @use(ptr %p)
  ret void
}

; CHECK-LABEL: @copies_argument(
; CHECK-NEXT: [[COPY:%.*]] = alloca i64
; CHECK-NEXT: call void @llvm.memcpy.p0.p0.i64(ptr align 8 [[COPY]], ptr align 1 %p, i64 8
; CHECK-NEXT: {{^  call}} void @throws()
; CHECK-NEXT: call void @use(ptr [[COPY]])
define void @copies_argument(ptr %p) {
  tail call void @by_value(ptr byval(i64) %p)
  ret void
}

define void @cleans_up() personality ptr @personality {
  invoke void @throws() to label %end unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
end:
  call void @throws()
  ret void
}

; CHECK-LABEL: @catches(
; CHECK: invoke void @throws()
; CHECK: landingpad
; CHECK-NEXT: cleanup
; CHECK-NEXT: catch ptr @type
; CHECK-NEXT: br label %handler.body
; CHECK: invoke void @throws()
; CHECK-NEXT: unwind label %handler
; CHECK-NOT: resume
; CHECK: ret i32 1
define i32 @catches() personality ptr @personality {
entry:
  invoke void @cleans_up() to label %end unwind label %handler
end:
  ret i32 0
handler:
  %e = landingpad { ptr, i32 } catch ptr @type
  ret i32 1
}

define weak void @replaceable() {
  ret void
}

define void @spins() {
  br label %loop
loop:
  br label %loop
}

; The inlined loop never promised to end.
; CHECK: define void @loses_mustprogress() {
; CHECK-NEXT: call void @replaceable()
; REMARK: @replaceable is not inlined into @loses_mustprogress: its definition may be replaced at link time
define void @loses_mustprogress() mustprogress {
  call void @replaceable()
  call void @spins()
  ret void
}

define void @restricted(ptr noalias %to, ptr %from, i1 %c) {
  br i1 %c, label %copy, label %end
copy:
  %v = load i32, ptr %from
  store i32 %v, ptr %to
  br label %end
end:
  ret void
}

; CHECK-LABEL: @keeps_noalias(
; CHECK: load i32, ptr %b, align 4, !noalias
; CHECK-NEXT: store i32 %v.i, ptr %a, align 4, !alias.scope
define void @keeps_noalias(ptr %a, ptr %b, i1 %c) {
  call void @restricted(ptr %a, ptr %b, i1 %c)
  ret void
}
