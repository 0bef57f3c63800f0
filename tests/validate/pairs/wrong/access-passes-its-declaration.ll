declare void @llvm.experimental.noalias.scope.decl(metadata)
define i32 @src(ptr noundef %a, i64 noundef %n) {
entry:
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%j, %loop]
  %s = phi i32 [0, %entry], [%t, %loop]
  %j = add i64 %i, 1
  %p = getelementptr i32, ptr %a, i64 %i
  %q = getelementptr i32, ptr %p, i64 1
  store i32 7, ptr %q, !noalias !2
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %x = load i32, ptr %p, !alias.scope !2
  %t = add i32 %s, %x
  %c = icmp eq i64 %j, %n
  br i1 %c, label %exit, label %loop
exit:
  ret i32 %t
}
define i32 @tgt(ptr noundef %a, i64 noundef %n) {
entry:
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%j, %loop]
  %s = phi i32 [0, %entry], [%t, %loop]
  %j = add i64 %i, 1
  %p = getelementptr i32, ptr %a, i64 %i
  %q = getelementptr i32, ptr %p, i64 1
  %x = load i32, ptr %p, !alias.scope !2
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  store i32 7, ptr %q, !noalias !2
  %t = add i32 %s, %x
  %c = icmp eq i64 %j, %n
  br i1 %c, label %exit, label %loop
exit:
  ret i32 %t
}
!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
