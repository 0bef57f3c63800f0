; BOTH: ptr noalias noundef %a => ptr noundef %a
; WRONG: %at = add nsw i64 %j, 0 => %at = add nsw i64 %j, 1
define void @src(ptr noalias noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %both, label %done
both:
  %i = phi i64 [ 0, %entry ], [ %i.next, %both ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %twice = mul i32 %x, 2
  store i32 %twice, ptr %p
  %r = getelementptr inbounds i32, ptr %b, i64 %i
  %y = load i32, ptr %p
  store i32 %y, ptr %r
  %i.next = add nsw i64 %i, 1
  %i.more = icmp slt i64 %i.next, %n
  br i1 %i.more, label %both, label %done
done:
  ret void
}
define void @tgt(ptr noalias noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %first, label %done
first:
  %i = phi i64 [ 0, %entry ], [ %i.next, %first ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %twice = mul i32 %x, 2
  store i32 %twice, ptr %p
  %i.next = add nsw i64 %i, 1
  %i.more = icmp slt i64 %i.next, %n
  br i1 %i.more, label %first, label %second
second:
  %j = phi i64 [ 0, %first ], [ %j.next, %second ]
  %at = add nsw i64 %j, 0
  %q = getelementptr inbounds i32, ptr %a, i64 %at
  %y = load i32, ptr %q
  %r = getelementptr inbounds i32, ptr %b, i64 %j
  store i32 %y, ptr %r
  %j.next = add nsw i64 %j, 1
  %j.more = icmp slt i64 %j.next, %n
  br i1 %j.more, label %second, label %done
done:
  ret void
}
