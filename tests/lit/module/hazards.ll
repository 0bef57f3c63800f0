; RUN: midend-opt -passes=deadargelim,elim-avail-extern,globaldce -S %s | FileCheck %s

$group = comdat any

; The linker may keep this copy of the comdat for another file, which needs the alias.
; CHECK: @second_name = linkonce_odr alias
@second_name = linkonce_odr alias void (), ptr @group
@borrowed_name = available_externally alias void (), ptr @borrowed

define linkonce_odr void @group() comdat {
  ret void
}

; CHECK: define available_externally void @borrowed()
define available_externally void @borrowed() {
  ret void
}

; CHECK: define internal i32 @deoptimizes()
define internal i32 @deoptimizes() {
  %r = call i32 (...) @llvm.experimental.deoptimize.i32() [ "deopt"() ]
  ret i32 %r
}

define void @root() {
  call void @group()
  call void @borrowed_name()
  call i32 @deoptimizes()
  ret void
}

declare i32 @llvm.experimental.deoptimize.i32(...)
