; RUN: midend-opt -O2 -S %s | FileCheck %s
; RUN: midend-opt -passes=gvn -S %s | FileCheck %s --check-prefix=GVN

; Lanes are packed, though an i24 in an array takes four bytes.
; CHECK-LABEL: @distance(
; CHECK-NEXT: ret i64 6
define i64 @distance(ptr %p) {
  %lane = getelementptr <4 x i24>, ptr %p, i64 0, i64 2
  %end = ptrtoint ptr %lane to i64
  %start = ptrtoint ptr %p to i64
  %distance = sub i64 %end, %start
  ret i64 %distance
}

; GVN-LABEL: @overwritten(
; GVN: ret i8 2
define i8 @overwritten(ptr %p, i64 %i) {
  %byte = getelementptr i8, ptr %p, i64 6
  %lane = getelementptr <4 x i24>, ptr %p, i64 0, i64 2
  store i8 1, ptr %byte
  store i8 2, ptr %lane
  %v = load i8, ptr %byte
  ret i8 %v
}
