; RUN: midend-opt -passes=dse -S %s | FileCheck %s

@type = external constant ptr
declare void @may_unwind() memory(none)
declare i32 @personality(...)
declare i32 @sets_both(ptr initializes((0, 4)), ptr initializes((0, 4))) nounwind memory(argmem: readwrite)

; An exception of another type goes straight to the caller, which sees the first store.
; CHECK-LABEL: @passed_by(
; CHECK-NEXT: store i32 1
define void @passed_by(ptr %p) personality ptr @personality {
  store i32 1, ptr %p
  invoke void @may_unwind() to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr @type filter [1 x ptr] [ptr @type]
  br label %done
done:
  store i32 2, ptr %p
  ret void
}

; CHECK-LABEL: @always_lands(
; CHECK-NOT: store i32 1
; CHECK: store i32 2
define void @always_lands(ptr %p) personality ptr @personality {
  store i32 1, ptr %p
  invoke void @may_unwind() to label %second unwind label %cleans
second:
  invoke void @may_unwind() to label %third unwind label %catches
third:
  invoke void @may_unwind() to label %done unwind label %filters
cleans:
  %a = landingpad { ptr, i32 } cleanup
  br label %done
catches:
  %b = landingpad { ptr, i32 } catch ptr null
  br label %done
filters:
  %c = landingpad { ptr, i32 } filter [0 x ptr] zeroinitializer
  br label %done
done:
  store i32 2, ptr %p
  ret void
}

; The callee may read the second word through its first argument.
; CHECK-LABEL: @read_past_initialized_part(
; CHECK: store i32 7
define i32 @read_past_initialized_part() {
  %pair = alloca [2 x i32]
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 7, ptr %second
  %result = call i32 @sets_both(ptr %pair, ptr %second)
  ret i32 %result
}

@partly_undef = constant { i8, [3 x i8] } { i8 1, [3 x i8] undef }
declare void @reads(ptr) memory(read)

; A load may take these bytes for zero, but only the last store makes them so.
; CHECK-LABEL: @poison_lane(
; CHECK: store i32 1
define void @poison_lane(ptr %p) {
  store <2 x i16> <i16 1, i16 poison>, ptr %p
  call void @reads(ptr %p)
  store i32 1, ptr %p
  ret void
}

; CHECK-LABEL: @padding(
; CHECK: store i8 0
define void @padding(ptr %p) {
  store { i8, i32 } zeroinitializer, ptr %p
  %gap = getelementptr i8, ptr %p, i64 1
  store i8 0, ptr %gap
  ret void
}

; CHECK-LABEL: @copied_undef(
; CHECK: store i16 1
define void @copied_undef(ptr %p) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @partly_undef, i64 4, i1 false)
  store i16 1, ptr %p
  ret void
}

; Its first write must not be volatile.
; CHECK-LABEL: @initialized_plainly
; CHECK-NEXT: store i32 1
define void @initialized_plainly(ptr initializes((0, 4)) %p) {
  store i32 1, ptr %p
  store volatile i32 2, ptr %p
  ret void
}
