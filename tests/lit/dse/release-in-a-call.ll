; RUN: midend-opt -passes=dse -S %s | FileCheck %s

; The call may hold a release fence, which serves the thread that is handed the pointer after it.
@slot = global ptr null
declare void @release() nounwind willreturn
declare void @wait_for_reader() nounwind memory(none)

; CHECK-LABEL: @by_value(
; CHECK: store i64 42
define void @by_value(ptr byval(i64) %value) {
  store i64 42, ptr %value
  call void @release()
  store atomic ptr %value, ptr @slot monotonic, align 8
  call void @wait_for_reader()
  store i64 0, ptr %value
  ret void
}

; CHECK-LABEL: @restricted(
; CHECK: store i64 42
define void @restricted(ptr noalias %value) {
  store i64 42, ptr %value
  call void @release()
  store atomic ptr %value, ptr @slot monotonic, align 8
  call void @wait_for_reader()
  store i64 0, ptr %value
  ret void
}

; CHECK-LABEL: @after_tail_call(
; CHECK: store i64 42
define void @after_tail_call() {
  %value = alloca i64
  store i64 42, ptr %value
  tail call void @release()
  store atomic ptr %value, ptr @slot monotonic, align 8
  call void @wait_for_reader()
  store i64 0, ptr %value
  ret void
}
