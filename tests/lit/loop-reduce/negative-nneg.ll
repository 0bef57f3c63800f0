; RUN: midend-opt -passes=loop-reduce -verify-analyses -S %s | FileCheck %s

; The first test is on poison. Answers asked in any order must still agree.
; CHECK: zext nneg
target datalayout = "E-m:e-Fi64-i64:64-i128:128-n32:64-S128"
target triple = "powerpc64-unknown-linux-gnu"

define linkonce_odr i1 @helper0(i4 %a0, i8 %a1, i8 %a2, i1 %a3) {
entry:
  br label %loop6

loop6:
  %p9 = phi i8 [ -3, %entry ], [ %v34, %done19 ]
  %p10 = phi ptr [ null, %entry ], [ %v31, %done19 ]
  %v14 = zext nneg i8 %p9 to i64
  %v15 = zext i8 0 to i64
  %v16 = icmp ne i64 %v14, %v15
  br i1 %v16, label %done8, label %body13

body13:
  br label %loop17

loop17:
  %p20 = phi i8 [ 1, %body13 ], [ %v30, %body22 ]
  %v23 = icmp ult i8 %p20, 1
  br i1 %v23, label %body22, label %done19

body22:
  %v30 = add i8 %p20, 1
  br label %loop17

done19:
  %v31 = getelementptr i16, ptr %p10, i64 1
  %v34 = add nsw i8 %p9, 1
  br label %loop6

done8:
  %v40 = and i4 %a0, 3
  %v41 = zext i4 %v40 to i64
  %v42 = getelementptr i8, ptr %p10, i64 %v41
  %v43 = load i8, ptr %v42, align 1
  ret i1 false
}
