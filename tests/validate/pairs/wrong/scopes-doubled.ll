define void @src(ptr %a) {
e:
  br label %h
h:
  %i = phi i64 [0,%e],[%i1,%h]
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %i1 = add nuw nsw i64 %i, 1
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %q = getelementptr inbounds i32, ptr %a, i64 %i1
  %v = load i32, ptr %p, !noalias !2
  store i32 %v, ptr %q, !alias.scope !2
  %d = icmp eq i64 %i1, 4
  br i1 %d, label %x, label %h
x:
  ret void
}
define void @tgt(ptr %a) {
e:
  br label %h
h:
  %i = phi i64 [0,%e],[%i2,%h]
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %i1 = add nuw nsw i64 %i, 1
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %q = getelementptr inbounds i32, ptr %a, i64 %i1
  %v = load i32, ptr %p, !noalias !2
  store i32 %v, ptr %q, !alias.scope !2
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %i2 = add nuw nsw i64 %i1, 1
  %r = getelementptr inbounds i32, ptr %a, i64 %i2
  %w = load i32, ptr %q, !noalias !2
  store i32 %w, ptr %r, !alias.scope !2
  %d = icmp eq i64 %i2, 4
  br i1 %d, label %x, label %h
x:
  ret void
}
!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
