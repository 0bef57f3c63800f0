; RUN: midend-opt -passes=constmerge -S %s | FileCheck %s

; CHECK-NOT: @b =
; CHECK: @seen = internal constant
; CHECK: @all = global [3 x ptr] [ptr @a, ptr @a, ptr @seen]
@a = private unnamed_addr constant [2 x i8] c"x\00"
@b = private unnamed_addr constant [2 x i8] c"x\00"
@seen = internal constant [2 x i8] c"x\00"
@all = global [3 x ptr] [ptr @a, ptr @b, ptr @seen]
