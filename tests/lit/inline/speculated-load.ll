; RUN: midend-opt -passes=always-inline -S %s | FileCheck %s

@g = global i32 0

; The first load may have been speculated, and then %p may be @g. The second states a fact, so it runs.
define internal i32 @callee(ptr noalias %p, i1 %c, i64 %size) alwaysinline {
  %array = alloca i8, i64 %size
  store volatile i8 0, ptr %array
  store i32 5, ptr %p
  %early = load i32, ptr @g
  br i1 %c, label %read, label %done
read:
  %real = load i32, ptr @g, !noundef !{}
  ret i32 %real
done:
  ret i32 %early
}

; An array whose size is constant only at this call stays out of the caller's frame.
; CHECK-LABEL: @caller(
; CHECK: stacksave
; CHECK-NEXT: alloca i8, i64 268435456
; CHECK: %early{{.*}} = load i32, ptr @g, align 4{{$}}
; CHECK: %real{{.*}} = load {{.*}} !noalias
define i32 @caller(ptr %p, i1 %c) {
  %result = call i32 @callee(ptr %p, i1 %c, i64 268435456)
  ret i32 %result
}
