; A call states more than its intrinsic does.
define void @src(ptr noalias noundef %a, ptr noalias noundef %b, i64 noundef %n) {
entry:
  %top = add i64 %n, -1
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %l, label %done
l:
  %l.i = phi i64 [ 0, %entry ], [ %l.n, %l ]
  %p = getelementptr inbounds i32, ptr %a, i64 %l.i
  %x = load i32, ptr %p
  %e = call  i32 @llvm.smax.i32(i32  %x, i32 0)
  %q = getelementptr inbounds i32, ptr %b, i64 %l.i
  store i32 %e, ptr %q
  %l.n = add nsw i64 %l.i, 1
  %l.c = icmp slt i64 %l.n, %n
  br i1 %l.c, label %l, label %done
done:
  ret void
}
define void @tgt(ptr noalias noundef %a, ptr noalias noundef %b, i64 noundef %n) {
entry:
  %top = add i64 %n, -1
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %l, label %done
l:
  %l.i = phi i64 [ 0, %entry ], [ %l.n, %l ]
  %p = getelementptr inbounds i32, ptr %a, i64 %l.i
  %x = load i32, ptr %p
  %e = call  i32 @llvm.smax.i32(i32 returned %x, i32 0)
  %q = getelementptr inbounds i32, ptr %b, i64 %l.i
  store i32 %e, ptr %q
  %l.n = add nsw i64 %l.i, 1
  %l.c = icmp slt i64 %l.n, %n
  br i1 %l.c, label %l, label %done
done:
  ret void
}
define void @src2(ptr noalias noundef %a, ptr noalias noundef %b, i64 noundef %n) {
entry:
  %top = add i64 %n, -1
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %l, label %done
l:
  %l.i = phi i64 [ 0, %entry ], [ %l.n, %l ]
  %p = getelementptr inbounds i32, ptr %a, i64 %l.i
  %x = load i32, ptr %p
  %e = call  i32 @llvm.smax.i32(i32  %x, i32 0)
  %q = getelementptr inbounds i32, ptr %b, i64 %l.i
  store i32 %e, ptr %q
  %l.n = add nsw i64 %l.i, 1
  %l.c = icmp slt i64 %l.n, %n
  br i1 %l.c, label %l, label %done
done:
  ret void
}
define void @tgt2(ptr noalias noundef %a, ptr noalias noundef %b, i64 noundef %n) {
entry:
  %top = add i64 %n, -1
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %l, label %done
l:
  %l.i = phi i64 [ 0, %entry ], [ %l.n, %l ]
  %p = getelementptr inbounds i32, ptr %a, i64 %l.i
  %x = load i32, ptr %p
  %e = call fastcc i32 @llvm.smax.i32(i32  %x, i32 0)
  %q = getelementptr inbounds i32, ptr %b, i64 %l.i
  store i32 %e, ptr %q
  %l.n = add nsw i64 %l.i, 1
  %l.c = icmp slt i64 %l.n, %n
  br i1 %l.c, label %l, label %done
done:
  ret void
}
