; RUN: midend-opt -passes='globalopt,function-attrs' -S %s | FileCheck %s

; A wide atomic load may be a compare-and-swap, which faults on read-only memory.
; CHECK: @wide = internal global i128
@wide = internal global i128 7

define i128 @reads_atomically() {
  %value = load atomic i128, ptr @wide unordered, align 16
  ret i128 %value
}

declare void @acquire(ptr readonly captures(none)) nounwind willreturn memory(argmem: readwrite)

; CHECK: define void @waits({{.*}}) [[WAITS:#[0-9]+]]
; CHECK: attributes [[WAITS]] = { nounwind willreturn }
define void @waits(ptr %flag) {
  call void @acquire(ptr %flag)
  ret void
}
