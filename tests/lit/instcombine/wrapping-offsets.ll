; RUN: midend-opt -passes=instcombine -S %s | FileCheck %s

target datalayout = "p:16:16"

; The highest offset and the lowest are neighbours, so the second store covers the first.
; CHECK: %byte = load
; CHECK-NEXT: ret i8 %byte
define i8 @neighbours(ptr %p) {
  %highest = getelementptr i8, ptr %p, i16 32767
  %lowest = getelementptr i8, ptr %p, i16 -32768
  store i8 1, ptr %lowest
  store i16 515, ptr %highest, align 1
  %byte = load i8, ptr %lowest
  ret i8 %byte
}
