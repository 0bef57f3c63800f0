; RUN: midend-opt -passes=gvn -S %s | FileCheck %s
; RUN: midend-opt -passes=newgvn -S %s | FileCheck %s

; The second byte may be poison, and with it all of the wide load.
; CHECK-LABEL: @part_of_a_load(
; CHECK: load i16
; CHECK: load i8
define i8 @part_of_a_load(ptr %p) {
  %wide = load i16, ptr %p
  %narrow = load i8, ptr %p
  call void @use(i16 %wide)
  ret i8 %narrow
}

; CHECK-LABEL: @lanes_of_a_load(
; CHECK: load i16
; CHECK: load <2 x i8>
define <2 x i8> @lanes_of_a_load(ptr %p) {
  %wide = load i16, ptr %p
  %lanes = load <2 x i8>, ptr %p
  call void @use(i16 %wide)
  ret <2 x i8> %lanes
}

; CHECK-LABEL: @part_of_a_defined_load(
; CHECK-NOT: load i8
; CHECK: ret i8
define i8 @part_of_a_defined_load(ptr %p) {
  %wide = load i16, ptr %p, !noundef !{}
  %narrow = load i8, ptr %p
  call void @use(i16 %wide)
  ret i8 %narrow
}

declare void @use(i16)
