; RUN: midend-opt -passes=sroa -S %s | midend-opt -S | FileCheck %s

; CHECK-LABEL: @lane(
; CHECK: alloca <4 x i30000>
define i30000 @lane(<4 x i30000> %x) {
  %slot = alloca <4 x i30000>
  store <4 x i30000> %x, ptr %slot
  %place = getelementptr i30000, ptr %slot, i64 2
  %lane = load i30000, ptr %place
  ret i30000 %lane
}
