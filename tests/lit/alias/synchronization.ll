; RUN: midend-opt -passes='licm,gvn' -S %s | FileCheck %s

@data = global i32 0
@published = global ptr null

declare void @lock(ptr) nounwind willreturn memory(argmem: readwrite)
declare void @update(ptr) nounwind willreturn nosync memory(argmem: readwrite)
declare i32 @peek(ptr) nounwind willreturn memory(argmem: read)
declare noalias ptr @allocate(i64)

; A lock touches nothing but its argument, and yet lets the writes of other threads show.
; CHECK-LABEL: @across_lock(
; CHECK: %after = load i32, ptr @data
; CHECK: %seen = call i32 @peek(
define i32 @across_lock(ptr noalias %mutex) {
  %before = load i32, ptr @data
  %peeked = call i32 @peek(ptr @data)
  call void @lock(ptr %mutex)
  %after = load i32, ptr @data
  %seen = call i32 @peek(ptr @data)
  %a = sub i32 %after, %before
  %b = sub i32 %seen, %peeked
  %sum = add i32 %a, %b
  ret i32 %sum
}

; CHECK-LABEL: @across_quiet_call(
; CHECK: ret i32 0
define i32 @across_quiet_call(ptr noalias %other) {
  %before = load i32, ptr @data
  call void @update(ptr %other)
  %after = load i32, ptr @data
  %a = sub i32 %after, %before
  ret i32 %a
}

; The fence releases the store to whoever gets the pointer later, so the store stays in front of it.
; CHECK-LABEL: @released_before_it_escapes(
; CHECK: store i32 %i, ptr %object
; CHECK-NEXT: fence release
define void @released_before_it_escapes(i32 %n) {
entry:
  %object = call ptr @allocate(i64 4)
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  store i32 %i, ptr %object
  fence release
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store atomic ptr %object, ptr @published monotonic, align 8
  ret void
}
