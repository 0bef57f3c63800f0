; RUN: midend-opt -passes=refcount-pairs -S %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

define i32 @branches(ptr %p, ptr %x, i32 %c) {
; CHECK-LABEL: @branches(
; CHECK-NOT: call
; CHECK: ret i32
entry:
  %0 = load ptr, ptr %p, align 8
  call void @NRT_incref(ptr %0)
  %tobool = icmp ne i32 %c, 0
  br i1 %tobool, label %if.then, label %if.else

if.then:
  %1 = load i32, ptr %x, align 4
  call void @NRT_decref(ptr %0)
  br label %if.end

if.else:
  call void @NRT_decref(ptr %0)
  br label %if.end

if.end:
  %r.0 = phi i32 [ %1, %if.then ], [ 7, %if.else ]
  call void @NRT_decref(ptr null)
  ret i32 %r.0
}

declare void @NRT_incref(ptr)

declare void @NRT_decref(ptr)

; The other may own it.
define i32 @released(ptr %p, ptr %b, ptr %x) {
; CHECK-LABEL: @released(
; CHECK: @NRT_incref(
; CHECK: @NRT_decref(
; CHECK: @NRT_decref(
entry:
  %0 = load ptr, ptr %p, align 8
  call void @NRT_incref(ptr %0)
  call void @NRT_decref(ptr %b)
  %1 = load i32, ptr %x, align 4
  call void @NRT_decref(ptr %0)
  ret i32 %1
}

define void @borrowed(ptr %a) {
; CHECK-LABEL: @borrowed(
; CHECK-NOT: @NRT
; CHECK: ret void
entry:
  call void @NRT_incref(ptr %a)
  call void @unknown()
  call void @NRT_decref(ptr %a)
  ret void
}

declare void @unknown()

define void @kept(ptr %a, i32 %c) {
; CHECK-LABEL: @kept(
; CHECK: @NRT_incref(
; CHECK: @NRT_decref(
entry:
  call void @NRT_incref(ptr %a)
  %tobool = icmp ne i32 %c, 0
  br i1 %tobool, label %if.then, label %if.end

if.then:
  call void @NRT_decref(ptr %a)
  br label %if.end

if.end:
  ret void
}

define void @joined(ptr %a, i32 %c) {
; CHECK-LABEL: @joined(
; CHECK: @NRT_incref(
; CHECK: @NRT_decref(
entry:
  %tobool = icmp ne i32 %c, 0
  br i1 %tobool, label %if.then, label %if.end

if.then:
  call void @NRT_incref(ptr %a)
  br label %if.end

if.end:
  call void @NRT_decref(ptr %a)
  ret void
}
