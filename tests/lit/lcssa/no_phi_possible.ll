; Neither a token nor the slot of a lifetime marker can go through a phi.
; RUN: midend-opt -passes=lcssa -verify-each -S %s | FileCheck %s
; RUN: midend-opt -passes=loop-rotate -verify-each -S %s | FileCheck %s
; RUN: midend-opt -passes='simple-loop-unswitch<nontrivial>,loop-unroll' -verify-each -S %s | FileCheck %s

declare i1 @more(ptr)
declare void @together() convergent

; CHECK-LABEL: @ended_after_the_loop(
; CHECK: call i1 @more(
define void @ended_after_the_loop() {
entry:
  br label %loop
loop:
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  %again = call i1 @more(ptr %slot)
  br i1 %again, label %loop, label %done
done:
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret void
}

; CHECK-LABEL: @ended_in_the_body(
; CHECK: call void @llvm.lifetime.end
define void @ended_in_the_body() {
entry:
  br label %loop
loop:
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  %again = call i1 @more(ptr %slot)
  br i1 %again, label %body, label %done
body:
  call void @llvm.lifetime.end.p0(ptr %slot)
  br label %loop
done:
  ret void
}

; CHECK-LABEL: @token_after_the_loop(
; CHECK: call void @together()
define void @token_after_the_loop(i1 %leaves) convergent {
entry:
  br label %loop
loop:
  %group = call token @llvm.experimental.convergence.anchor()
  br i1 %leaves, label %done, label %body
body:
  %again = call i1 @more(ptr null)
  br label %loop
done:
  call void @together() ["convergencectrl"(token %group)]
  ret void
}
