; RUN: midend-opt -passes=indvars -S %s | FileCheck %s

target datalayout = "n8:16:32:64"

declare void @use(i32)
declare void @use.wide(i64)
declare void @use.float(float)
declare i1 @more()

; CHECK-LABEL: @widen(
; CHECK:      %i.wide = phi i64
; CHECK-NOT:  sext
; CHECK:      %scaled.wide = mul nsw i64 %i.wide,
; CHECK-NEXT: call void @use.wide(i64 %scaled.wide)
; CHECK:      icmp {{[a-z]+}} i64 %next.wide,
define void @widen(i32 %n, i32 %scale) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %scaled = mul nsw i32 %i, %scale
  %index = sext i32 %scaled to i64
  call void @use.wide(i64 %index)
  %next = add nsw i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @may_wrap(
; CHECK: %i = phi i32
; CHECK: sext i32 %i to i64
define void @may_wrap() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %index = sext i32 %i to i64
  call void @use.wide(i64 %index)
  %next = add i32 %i, 1
  %again = call i1 @more()
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @users(
; CHECK:      call void @use(i32 %i)
; CHECK-NEXT: %third = udiv i32 %i, 3
; CHECK-NEXT: call void @use(i32 %third)
; CHECK-NEXT: call void @use(i32 %i)
; CHECK-NEXT: %sum = add nsw i32 %i, 1
; CHECK-NEXT: br i1 false
define void @users(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %sum, %body ]
  %inside = icmp slt i32 %i, %n
  br i1 %inside, label %body, label %done
body:
  %rest = srem i32 %i, %n
  call void @use(i32 %rest)
  %third = sdiv i32 %i, 3
  call void @use(i32 %third)
  %least = call i32 @llvm.smin.i32(i32 %i, i32 %n)
  call void @use(i32 %least)
  %pair = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %i, i32 1)
  %sum = extractvalue { i32, i1 } %pair, 0
  %overflow = extractvalue { i32, i1 } %pair, 1
  br i1 %overflow, label %done, label %loop
done:
  ret void
}

; CHECK-LABEL: @equal_counters(
; CHECK:      phi i32
; CHECK-NOT:  phi
; CHECK:      = add i32 %a, 5
; CHECK-NOT:  add
; CHECK:      ret
define void @equal_counters(i32 %start) {
entry:
  br label %loop
loop:
  %a = phi i32 [ %start, %entry ], [ %a.next, %loop ]
  %b = phi i32 [ %start, %entry ], [ %b.next, %loop ]
  %a.next = add nsw i32 %a, 5
  %b.next = add i32 %b, 5
  call void @use(i32 %a.next)
  call void @use(i32 %b.next)
  %again = call i1 @more()
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @whole_floats(
; CHECK: %x.int = phi i32
; CHECK: sitofp i32 %x.int to float
; CHECK: icmp ne i32 %next.int, 100
define void @whole_floats() {
entry:
  br label %loop
loop:
  %x = phi float [ 1.0, %entry ], [ %next, %loop ]
  call void @use.float(float %x)
  %next = fadd float %x, 3.0
  %again = fcmp olt float %next, 99.0
  br i1 %again, label %loop, label %done
done:
  ret void
}

; The counter steps over its bound, and goes on until it rounds.
; CHECK-LABEL: @inexact_floats(
; CHECK: phi float
define void @inexact_floats() {
entry:
  br label %loop
loop:
  %x = phi float [ 1.0, %entry ], [ %next, %loop ]
  call void @use.float(float %x)
  %next = fadd float %x, 3.0
  %again = fcmp one float %next, 99.0
  br i1 %again, label %loop, label %done
done:
  ret void
}
