; BOTH: ptr noalias noundef %a => ptr noundef %a
; WRONG: store i32 %sum => store i32 %old
define void @src(ptr noalias noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %add, label %done
add:
  %i = phi i64 [ 0, %entry ], [ %i.next, %add ]
  %old = phi i32 [ 0, %entry ], [ %sum, %add ]
  %p = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %p
  %sum = add i32 %old, %x
  store i32 %sum, ptr %a
  %i.next = add nsw i64 %i, 1
  %i.more = icmp slt i64 %i.next, %n
  br i1 %i.more, label %add, label %done
done:
  ret void
}
define void @tgt(ptr noalias noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %add, label %done
add:
  %i = phi i64 [ 0, %entry ], [ %i.next, %add ]
  %old = phi i32 [ 0, %entry ], [ %sum, %add ]
  %p = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %p
  %sum = add i32 %old, %x
  %i.next = add nsw i64 %i, 1
  %i.more = icmp slt i64 %i.next, %n
  br i1 %i.more, label %add, label %put
put:
  store i32 %sum, ptr %a
  br label %done
done:
  ret void
}
