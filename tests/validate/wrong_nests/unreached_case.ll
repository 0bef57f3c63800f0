; The path that reaches neither row of new loops is wrong.
define i32 @src(ptr noalias noundef %a, ptr noalias noundef %b, i64 noundef %n, i1 noundef %c) {
entry:
  %top = add i64 %n, -1
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %pick, label %empty
pick:
  br i1 %c, label %l1, label %l3
l1:
  %l1.i = phi i64 [ 0, %pick ], [ %l1.n, %l1 ]
  %l1.q = getelementptr inbounds i32, ptr %a, i64 %l1.i
  %l1.x = load i32, ptr %l1.q
  %l1.y = add i32 %l1.x, 1
  store i32 %l1.y, ptr %l1.q
  %l1.n = add nsw i64 %l1.i, 1
  %l1.c = icmp slt i64 %l1.n, %n
  br i1 %l1.c, label %l1, label %mid
mid:
  br label %l2
l2:
  %l2.i = phi i64 [ 0, %mid ], [ %l2.n, %l2 ]
  %l2.q = getelementptr inbounds i32, ptr %b, i64 %l2.i
  %l2.x = load i32, ptr %l2.q
  %l2.y = add i32 %l2.x, 2
  store i32 %l2.y, ptr %l2.q
  %l2.n = add nsw i64 %l2.i, 1
  %l2.c = icmp slt i64 %l2.n, %n
  br i1 %l2.c, label %l2, label %done
l3:
  %l3.i = phi i64 [ 0, %pick ], [ %l3.n, %l3 ]
  %l3.q = getelementptr inbounds i32, ptr %a, i64 %l3.i
  %l3.x = load i32, ptr %l3.q
  %l3.y = add i32 %l3.x, 3
  store i32 %l3.y, ptr %l3.q
  %l3.n = add nsw i64 %l3.i, 1
  %l3.c = icmp slt i64 %l3.n, %n
  br i1 %l3.c, label %l3, label %done
empty:
  
  ret i32 0
done:
  ret i32 1
}
define i32 @tgt(ptr noalias noundef %a, ptr noalias noundef %b, i64 noundef %n, i1 noundef %c) {
entry:
  %top = add i64 %n, -1
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %pick, label %empty
pick:
  br i1 %c, label %l1, label %l3
l1:
  %l1.i = phi i64 [ %top, %pick ], [ %l1.n, %l1 ]
  %l1.q = getelementptr inbounds i32, ptr %a, i64 %l1.i
  %l1.x = load i32, ptr %l1.q
  %l1.y = add i32 %l1.x, 1
  store i32 %l1.y, ptr %l1.q
  %l1.dead = xor i64 %l1.i, 1
  %l1.n = add nsw i64 %l1.i, -1
  %l1.c = icmp sge i64 %l1.n, 0
  br i1 %l1.c, label %l1, label %mid
mid:
  br label %l2
l2:
  %l2.i = phi i64 [ 0, %mid ], [ %l2.n, %l2 ]
  %l2.q = getelementptr inbounds i32, ptr %b, i64 %l2.i
  %l2.x = load i32, ptr %l2.q
  %l2.y = add i32 %l2.x, 2
  store i32 %l2.y, ptr %l2.q
  %l2.n = add nsw i64 %l2.i, 1
  %l2.c = icmp slt i64 %l2.n, %n
  br i1 %l2.c, label %l2, label %done
l3:
  %l3.i = phi i64 [ %top, %pick ], [ %l3.n, %l3 ]
  %l3.q = getelementptr inbounds i32, ptr %a, i64 %l3.i
  %l3.x = load i32, ptr %l3.q
  %l3.y = add i32 %l3.x, 3
  store i32 %l3.y, ptr %l3.q
  %l3.dead = xor i64 %l3.i, 1
  %l3.n = add nsw i64 %l3.i, -1
  %l3.c = icmp sge i64 %l3.n, 0
  br i1 %l3.c, label %l3, label %done
empty:
  store i32 99, ptr %a
  ret i32 1
done:
  ret i32 1
}
