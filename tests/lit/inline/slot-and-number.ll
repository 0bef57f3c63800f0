; RUN: midend-opt -passes='inline<threshold=10;hint-threshold=10;hot-threshold=100>' -S %s | FileCheck %s
; With a hint, a stack slot and a number, a call gets the threshold of a hot one.

define void @feed(ptr %state, i64 %count) inlinehint {
  %v0 = load i64, ptr %state
  %v1 = mul i64 %v0, %v0
  %v2 = mul i64 %v1, %v0
  %v3 = mul i64 %v2, %v0
  %v4 = mul i64 %v3, %v0
  %v5 = mul i64 %v4, %v0
  %v6 = mul i64 %v5, %v0
  %v7 = mul i64 %v6, %v0
  %v8 = mul i64 %v7, %v0
  %v9 = mul i64 %v8, %v0
  %v10 = mul i64 %v9, %v0
  %v11 = mul i64 %v10, %v0
  %v12 = mul i64 %v11, %v0
  %v13 = mul i64 %v12, %v0
  %v14 = mul i64 %v13, %v0
  %sum = add i64 %v14, %count
  store i64 %sum, ptr %state
  ret void
}

; CHECK-LABEL: @caller(
; CHECK-NOT: call void @feed(ptr %local, i64 8)
; CHECK: call void @feed(ptr %local, i64 %n)
; CHECK-NEXT: call void @feed(ptr %other, i64 8)
define void @caller(ptr %other, i64 %n) {
  %local = alloca i64
  store i64 3, ptr %local
  call void @feed(ptr %local, i64 8)
  call void @feed(ptr %local, i64 %n)
  call void @feed(ptr %other, i64 8)
  ret void
}
