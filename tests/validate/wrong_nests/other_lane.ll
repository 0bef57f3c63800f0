; The lanes of a bitcast scalar differ.
define void @src(ptr noalias noundef %a, ptr noalias noundef %b, i64 noundef %n) {
entry:
  %top = add i64 %n, -1
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %l, label %done
l:
  %l.i = phi i64 [ 0, %entry ], [ %l.n, %l ]
  %p = getelementptr inbounds i64, ptr %a, i64 %l.i
  %x = load i64, ptr %p
  %v = bitcast i64 %x to <2 x i32>
  %e = extractelement <2 x i32> %v, i32 0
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
  %p = getelementptr inbounds i64, ptr %a, i64 %l.i
  %x = load i64, ptr %p
  %v = bitcast i64 %x to <2 x i32>
  %e = extractelement <2 x i32> %v, i32 1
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
  %p = getelementptr inbounds i8, ptr %a, i64 %l.i
  %x = load i8, ptr %p
  %v = bitcast i8 %x to <8 x i1>
  %s = shufflevector <8 x i1> %v, <8 x i1> poison, <2 x i32> <i32 0, i32 1>
  %e = zext <2 x i1> %s to <2 x i8>
  %q = getelementptr inbounds <2 x i8>, ptr %b, i64 %l.i
  store <2 x i8> %e, ptr %q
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
  %p = getelementptr inbounds i8, ptr %a, i64 %l.i
  %x = load i8, ptr %p
  %v = bitcast i8 %x to <8 x i1>
  %s = shufflevector <8 x i1> %v, <8 x i1> poison, <2 x i32> <i32 7, i32 6>
  %e = zext <2 x i1> %s to <2 x i8>
  %q = getelementptr inbounds <2 x i8>, ptr %b, i64 %l.i
  store <2 x i8> %e, ptr %q
  %l.n = add nsw i64 %l.i, 1
  %l.c = icmp slt i64 %l.n, %n
  br i1 %l.c, label %l, label %done
done:
  ret void
}
