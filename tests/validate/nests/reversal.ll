; BOTH: ptr noalias noundef %a => ptr noundef %a
; WRONG: icmp sge => icmp sgt
; WRONG: %top = add i64 %n, -1 => %top = add i64 %n, 0
define void @src(ptr noalias noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %up, label %done
up:
  %i = phi i64 [ 0, %entry ], [ %i.next, %up ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %twice = mul i32 %x, 2
  %q = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %twice, ptr %q
  %i.next = add nsw i64 %i, 1
  %i.more = icmp slt i64 %i.next, %n
  br i1 %i.more, label %up, label %done
done:
  ret void
}
define void @tgt(ptr noalias noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %top = add i64 %n, -1
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %down, label %done
down:
  %i = phi i64 [ %top, %entry ], [ %i.next, %down ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %twice = mul i32 %x, 2
  %q = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %twice, ptr %q
  %i.next = add nsw i64 %i, -1
  %i.more = icmp sge i64 %i.next, 0
  br i1 %i.more, label %down, label %done
done:
  ret void
}
