!llvm.linker.options = !{!0}
!0=!{!"-lm"}
@a = global i32 0
define void @z(){
ret void
}
