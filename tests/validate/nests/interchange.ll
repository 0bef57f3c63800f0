; a[i][j] += a[i - 1][j - 1] may go by columns, but not if it reads a[i - 1][j + 1].
; BOTH: %diagonal = add i64 %above, -1 => %diagonal = add i64 %above, 1
; WRONG: %sum = add i32 => %sum = add nsw i32
; WRONG: %further = icmp slt => %further = icmp sle
; WRONG: [ 1, %outer ] => [ 2, %outer ]
define void @src(ptr noundef %a, i32 noundef %size) {
entry:
  %n = sext i32 %size to i64
  %less = add i64 %n, -2
  %any = icmp ult i64 %less, 50000
  br i1 %any, label %outer, label %done
outer:
  %i = phi i64 [ 1, %entry ], [ %i.next, %latch ]
  br label %inner
inner:
  %j = phi i64 [ 1, %outer ], [ %j.next, %inner ]
  %row = mul nsw i64 %i, %n
  %index = add nsw i64 %row, %j
  %cell = getelementptr i32, ptr %a, i64 %index
  %above = sub i64 %index, %n
  %diagonal = add i64 %above, -1
  %other = getelementptr i32, ptr %a, i64 %diagonal
  %x = load i32, ptr %other
  %y = load i32, ptr %cell
  %sum = add i32 %x, %y
  store i32 %sum, ptr %cell
  %j.next = add nsw i64 %j, 1
  %more = icmp slt i64 %j.next, %n
  br i1 %more, label %inner, label %latch
latch:
  %i.next = add nsw i64 %i, 1
  %further = icmp slt i64 %i.next, %n
  br i1 %further, label %outer, label %done
done:
  ret void
}
define void @tgt(ptr noundef %a, i32 noundef %size) {
entry:
  %n = sext i32 %size to i64
  %less = add i64 %n, -2
  %any = icmp ult i64 %less, 50000
  br i1 %any, label %outer, label %done
outer:
  %j = phi i64 [ 1, %entry ], [ %j.next, %latch ]
  br label %inner
inner:
  %i = phi i64 [ 1, %outer ], [ %i.next, %inner ]
  %row = mul nsw i64 %i, %n
  %index = add nsw i64 %row, %j
  %cell = getelementptr i32, ptr %a, i64 %index
  %above = sub i64 %index, %n
  %diagonal = add i64 %above, -1
  %other = getelementptr i32, ptr %a, i64 %diagonal
  %x = load i32, ptr %other
  %y = load i32, ptr %cell
  %sum = add i32 %x, %y
  store i32 %sum, ptr %cell
  %i.next = add nsw i64 %i, 1
  %more = icmp slt i64 %i.next, %n
  br i1 %more, label %inner, label %latch
latch:
  %j.next = add nsw i64 %j, 1
  %further = icmp slt i64 %j.next, %n
  br i1 %further, label %outer, label %done
done:
  ret void
}
