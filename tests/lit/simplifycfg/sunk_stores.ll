; RUN: midend-opt -verify-each -passes='simplifycfg<sink-common-insts;no-speculate-blocks>' -S %s | FileCheck %s

; One plain store is far cheaper in a vector than a masked one for each arm.
; CHECK-LABEL: @same_place
; CHECK: getelementptr i32, ptr %p, i64 %i
; CHECK-NEXT: store i32
; CHECK-NOT: store
; CHECK: ret void
define void @same_place(ptr %p, i64 %i, i1 %c, i32 %x, i32 %y) {
  br i1 %c, label %one, label %other
one:
  %first = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 %x, ptr %first
  br label %end
other:
  %second = getelementptr i32, ptr %p, i64 %i
  store i32 %y, ptr %second
  br label %end
end:
  ret void
}

; CHECK-LABEL: @other_places
; CHECK-COUNT-2: store i32
define void @other_places(ptr %p, i64 %i, i1 %c, i32 %x, i32 %y) {
  br i1 %c, label %one, label %other
one:
  %first = getelementptr i32, ptr %p, i64 %i
  store i32 %x, ptr %first
  br label %end
other:
  %second = getelementptr i64, ptr %p, i64 %i
  store i32 %y, ptr %second
  br label %end
end:
  ret void
}
