; RUN: midend-opt -passes=constraint-elimination -S %s | FileCheck %s
declare void @use(i1)

; CHECK: call void @use(i1 true)
; CHECK: call void @use(i1 %signed)
; CHECK-NOT: with.overflow
; CHECK: add i64 %i, 1
define void @chain(i64 %i, i64 %n, i64 %capacity) {
  %fits = icmp ule i64 %n, %capacity
  br i1 %fits, label %next, label %done
next:
  %inside = icmp ult i64 %i, %n
  br i1 %inside, label %body, label %done
body:
  %follows = icmp ult i64 %i, %capacity
  call void @use(i1 %follows)
  %signed = icmp slt i64 %i, %capacity
  call void @use(i1 %signed)
  %pair = call { i64, i1 } @llvm.uadd.with.overflow.i64(i64 %i, i64 1)
  %wraps = extractvalue { i64, i1 } %pair, 1
  call void @use(i1 %wraps)
  br label %done
done:
  ret void
}
