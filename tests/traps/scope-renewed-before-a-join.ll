; PASSES: gvn
; WHY: The load is apart from the store of its own trip alone, though it comes after a join.
; OUTPUT: 7

@fmt = private constant [4 x i8] c"%d\0A\00"
@m = global i32 0
define i32 @f(ptr %a, ptr %b, i64 %n) noinline {
entry:
  store i32 1, ptr %b
  %z = icmp eq i64 %n, 0
  br i1 %z, label %other, label %loop
other:
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  br label %join
loop:
  %i = phi i64 [0, %entry], [%i1, %more]
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %d = icmp eq i64 %i, %n
  br i1 %d, label %join, label %more
more:
  store i32 7, ptr %a, !alias.scope !2
  %i1 = add i64 %i, 1
  br label %loop
join:
  %r = load i32, ptr %b, !noalias !2
  ret i32 %r
}
define i32 @main() {
  %r = call i32 @f(ptr @m, ptr @m, i64 4)
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %r)
  ret i32 0
}
declare i32 @printf(ptr, ...)
!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
