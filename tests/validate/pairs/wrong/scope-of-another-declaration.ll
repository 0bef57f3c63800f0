declare void @llvm.experimental.noalias.scope.decl(metadata)
define i32 @src(ptr noundef %p, ptr noundef %q, ptr noundef %r) {
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  store i32 1, ptr %p, !noalias !2
  %x = load i32, ptr %q, !alias.scope !2
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  store i32 2, ptr %r, !noalias !2
  %y = load i32, ptr %q
  %s = add i32 %x, %y
  ret i32 %s
}
define i32 @tgt(ptr noundef %p, ptr noundef %q, ptr noundef %r) {
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  store i32 1, ptr %p, !noalias !2
  %x = load i32, ptr %q, !alias.scope !2
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  store i32 2, ptr %r, !noalias !2
  %y = load i32, ptr %q, !alias.scope !2
  %s = add i32 %x, %y
  ret i32 %s
}
!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
