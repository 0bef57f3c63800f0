; RUN: midend-opt -passes=newgvn -S %s | FileCheck %s
; RUN: midend-opt -passes=gvn -S %s | FileCheck %s

declare void @use(...)
declare noalias ptr @allocate()

; The load comes to stand for a sum that nobody said was small.
; CHECK-LABEL: @load_stands_for_more(
; CHECK-NOT: !range
; CHECK: ret i32
define i32 @load_stands_for_more(i1 %c, ptr %p, i32 %x) {
  br i1 %c, label %a, label %b
a:
  %x1 = add i32 %x, 1
  store i32 %x1, ptr %p
  br label %join
b:
  %x2 = add i32 %x, 1
  store i32 %x2, ptr %p
  br label %join
join:
  %l = load i32, ptr %p, !range !{i32 0, i32 10}
  call void (...) @use(i32 %l)
  %x3 = add i32 %x, 1
  ret i32 %x3
}

; CHECK-LABEL: @phi_stands_for_more(
; CHECK: %m = phi float
; CHECK: ret float %m
define float @phi_stands_for_more(i1 %c, float %x) {
  br i1 %c, label %a, label %b
a:
  %x1 = fadd float %x, 1.0
  br label %join
b:
  %x2 = fadd float %x, 1.0
  br label %join
join:
  %m = phi nnan float [ %x1, %a ], [ %x2, %b ]
  call void (...) @use(float %m)
  %x3 = fadd float %x, 1.0
  ret float %x3
}

; CHECK-LABEL: @attributes_do_not_commute(
; CHECK: ret i8 %n
define i8 @attributes_do_not_commute(i8 %x, i8 %y) {
  %m = call i8 @llvm.smax.i8(i8 range(i8 0, 10) %x, i8 %y)
  call void (...) @use(i8 %m)
  %n = call i8 @llvm.smax.i8(i8 range(i8 0, 10) %y, i8 %x)
  ret i8 %n
}

; CHECK-LABEL: @checked_sum_with_attribute(
; CHECK: ret i8 %plain
define i8 @checked_sum_with_attribute(i8 %x, i8 %y) {
  %pair = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 range(i8 0, 10) %x, i8 %y)
  %sum = extractvalue { i8, i1 } %pair, 0
  call void (...) @use(i8 %sum)
  %plain = add i8 %x, %y
  ret i8 %plain
}

; The caller may have taken an object's address off a pointer to it.
; CHECK-LABEL: @led_to_null(
; CHECK: %back = getelementptr i8, ptr %p, i64 %address
define i8 @led_to_null(ptr %p, i64 %address) {
  %c = icmp eq ptr %p, null
  br i1 %c, label %zero, label %other
zero:
  %back = getelementptr i8, ptr %p, i64 %address
  %v = load i8, ptr %back
  ret i8 %v
other:
  ret i8 0
}

; CHECK-LABEL: @failed_allocation(
; CHECK: @use(ptr null)
define void @failed_allocation() {
  %p = call ptr @allocate()
  %c = icmp eq ptr %p, null
  br i1 %c, label %failed, label %done
failed:
  call void (...) @use(ptr %p)
  br label %done
done:
  ret void
}

; CHECK-LABEL: @switch_on_freeze(
; CHECK: @use(i8 3)
define void @switch_on_freeze(i8 %x) {
  %f = freeze i8 %x
  switch i8 %f, label %done [ i8 3, label %three ]
three:
  call void (...) @use(i8 %x)
  br label %done
done:
  ret void
}
