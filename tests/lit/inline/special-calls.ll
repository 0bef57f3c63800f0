; RUN: midend-opt -passes=always-inline -verify-each -S %s | FileCheck %s
; RUN: midend-opt -passes=inline -verify-each -S %s | FileCheck %s

declare i32 @next(i32)
declare void @use(ptr)
declare void @work()

define internal i32 @step(i32 %x) alwaysinline {
  %slot = alloca i32
  call void @use(ptr %slot)
  %done = icmp eq i32 %x, 0
  br i1 %done, label %stop, label %go
stop:
  ret i32 7
go:
  %r = musttail call i32 @next(i32 %x)
  ret i32 %r
}

; CHECK-LABEL: define i32 @stays_musttail(
; CHECK:       call void @llvm.lifetime.end
; CHECK:       call void @llvm.lifetime.end
; CHECK-NEXT:  %r.i = musttail call i32 @next(i32 %x)
; CHECK-NEXT:  ret i32 %r.i
; CHECK:       ret i32 7
define i32 @stays_musttail(i32 %x) {
  %r = musttail call i32 @step(i32 %x)
  ret i32 %r
}

; CHECK-LABEL: define i32 @becomes_plain(
; CHECK:       %r.i = call i32 @next(i32 %x)
; CHECK:       phi i32
define i32 @becomes_plain(i32 %x) {
  %r = call i32 @step(i32 %x)
  %s = add i32 %r, 1
  ret i32 %s
}

define internal i32 @forward(i32 %x) alwaysinline {
  %slot = alloca i32
  call void @use(ptr %slot)
  %r = musttail call i32 @next(i32 %x)
  ret i32 %r
}

; CHECK-LABEL: define i32 @straight(
; CHECK:       call void @llvm.lifetime.end
; CHECK-NEXT:  %r.i = musttail call i32 @next(i32 %x)
; CHECK-NEXT:  ret i32 %r.i
define i32 @straight(i32 %x) {
  %r = musttail call i32 @forward(i32 %x)
  ret i32 %r
}

define internal void @frame(i32 %x) alwaysinline {
  call void @work() [ "deopt"(i32 %x) ]
  call void @work()
  ret void
}

; CHECK-LABEL: define void @bundles(
; CHECK-NEXT:  call void @work() [ "deopt"(i32 1, i32 2, i32 3) ]
; CHECK-NEXT:  call void @work(){{$}}
; CHECK-NEXT:  call void @frame(i32 4) [ "unknown"() ]
define void @bundles() {
  call void @frame(i32 3) [ "deopt"(i32 1, i32 2) ]
  call void @frame(i32 4) [ "unknown"() ]
  ret void
}

define available_externally void @tuned() alwaysinline "target-cpu"="x86-64" "target-features"="+sse2,-avx" {
  call void @work()
  ret void
}

; CHECK-LABEL: define void @other_target(
; CHECK-NEXT:  call void @work()
define void @other_target() "target-cpu"="haswell" "target-features"="+avx,+sse2" {
  call void @tuned()
  ret void
}
