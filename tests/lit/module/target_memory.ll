; RUN: midend-opt -passes='cgscc(function-attrs)' -S %s | FileCheck %s

declare void @sets_mode() memory(target_mem0: write) nounwind nosync

; In LLVM's reading, `inaccessiblemem` leaves out the target's memory, and the default access covers it.
; CHECK: define void @wrapper() [[WRAPPER:#[0-9]+]]
; CHECK: attributes [[WRAPPER]] = { {{.*}}memory(write
define void @wrapper() {
  call void @sets_mode()
  ret void
}
