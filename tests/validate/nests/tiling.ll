; WRONG: %end = add i64 %tile, 16 => %end = add i64 %tile, 15
; WRONG: add nsw i64 %i, 1 => add nsw i64 %i, 2
; WRONG: @llvm.umin.i64 => @llvm.umax.i64
define void @src(ptr noalias noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %all, label %done
all:
  %i = phi i64 [ 0, %entry ], [ %i.next, %all ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %twice = mul i32 %x, 2
  %q = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %twice, ptr %q
  %i.next = add nsw i64 %i, 1
  %i.more = icmp slt i64 %i.next, %n
  br i1 %i.more, label %all, label %done
done:
  ret void
}
define void @tgt(ptr noalias noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %tiles, label %done
tiles:
  %tile = phi i64 [ 0, %entry ], [ %tile.next, %latch ]
  %end = add i64 %tile, 16
  %limit = call i64 @llvm.umin.i64(i64 %end, i64 %n)
  br label %part
part:
  %i = phi i64 [ %tile, %tiles ], [ %i.next, %part ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %twice = mul i32 %x, 2
  %q = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %twice, ptr %q
  %i.next = add nsw i64 %i, 1
  %i.more = icmp slt i64 %i.next, %limit
  br i1 %i.more, label %part, label %latch
latch:
  %tile.next = add i64 %tile, 16
  %further = icmp ult i64 %tile.next, %n
  br i1 %further, label %tiles, label %done
done:
  ret void
}
