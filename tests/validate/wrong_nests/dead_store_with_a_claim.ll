; The sum is promoted to a register. The target also zeroes %c first, with the metadata of the real store.
define i32 @src(ptr noundef %a, ptr noalias noundef %b, ptr noalias noundef %c, i64 noundef %n) {
entry:
  br label %l
l:
  %i = phi i64 [ 0, %entry ], [ %i.n, %l ]
  %old = phi i32 [ 0, %entry ], [ %sum, %l ]
  %p = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %p
  %sum = add i32 %old, %x
  store i32 %sum, ptr %a
  %i.n = add nsw i64 %i, 1
  %m = icmp slt i64 %i.n, %n
  br i1 %m, label %l, label %post
post:
  store i32 7, ptr %c, !invariant.group !0
  ret i32 0
}
define i32 @tgt(ptr noundef %a, ptr noalias noundef %b, ptr noalias noundef %c, i64 noundef %n) {
entry:
  store i32 0, ptr %c, !invariant.group !0
  br label %l
l:
  %i = phi i64 [ 0, %entry ], [ %i.n, %l ]
  %old = phi i32 [ 0, %entry ], [ %sum, %l ]
  %p = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %p
  %sum = add i32 %old, %x
  %i.n = add nsw i64 %i, 1
  %m = icmp slt i64 %i.n, %n
  br i1 %m, label %l, label %post
post:
  store i32 %sum, ptr %a
  store i32 7, ptr %c, !invariant.group !0
  ret i32 0
}
; One cell: the source stores n - 1 on each trip, the target the counter.
define void @src_counter(ptr noundef %a, i64 noundef %n) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %l, label %done
l:
  %i = phi i64 [ 0, %entry ], [ %i.n, %l ]
  %last = add nsw i64 %n, -1
  store i64 %last, ptr %a, !invariant.group !0
  %i.n = add nsw i64 %i, 1
  %m = icmp slt i64 %i.n, %n
  br i1 %m, label %l, label %done
done:
  ret void
}
define void @tgt_counter(ptr noundef %a, i64 noundef %n) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %l, label %done
l:
  %i = phi i64 [ 0, %entry ], [ %i.n, %l ]
  store i64 %i, ptr %a, !invariant.group !0
  %i.n = add nsw i64 %i, 1
  %m = icmp slt i64 %i.n, %n
  br i1 %m, label %l, label %done
done:
  ret void
}
!0 = !{}
