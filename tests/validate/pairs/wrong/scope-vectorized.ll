define void @src(ptr noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %o = getelementptr i32, ptr %x, i64 %i
  %p = getelementptr i32, ptr %o, i64 1
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %a = load i32, ptr %p, align 4, !alias.scope !0
  store i32 %a, ptr %o, align 4, !noalias !0
  %next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %next, 1024
  br i1 %again, label %loop, label %done
done:
  ret void
}
define void @tgt(ptr noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %o = getelementptr i32, ptr %x, i64 %i
  %p = getelementptr i32, ptr %o, i64 1
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %a = load <4 x i32>, ptr %p, align 4, !alias.scope !0
  store <4 x i32> %a, ptr %o, align 4, !noalias !0
  %next = add nuw nsw i64 %i, 4
  %again = icmp ne i64 %next, 1024
  br i1 %again, label %loop, label %done
done:
  ret void
}
!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
