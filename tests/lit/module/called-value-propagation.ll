; RUN: midend-opt -passes=called-value-propagation -S %s | FileCheck %s
@hook = internal global ptr null
@shared = global ptr @first
declare void @first()
declare void @second()

define void @install() {
  store ptr @first, ptr @hook
  ret void
}

; CHECK: call void @first()
; CHECK: call void %either(), !callees ![[BOTH:.*]]
; CHECK: call void %any(){{$}}
; CHECK: ![[BOTH]] = !{ptr @first, ptr @second}
define void @use(i1 %c) {
  %one = load ptr, ptr @hook
  call void %one()
  %either = select i1 %c, ptr %one, ptr @second
  call void %either()
  %any = load ptr, ptr @shared
  call void %any()
  ret void
}
