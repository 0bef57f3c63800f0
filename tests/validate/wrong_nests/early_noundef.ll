; The load comes before the store that made its value defined.
define void @src(ptr noalias noundef %a, ptr noalias noundef %b, i64 noundef %n, i1 noundef %c) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %l, label %done
l:
  %i = phi i64 [0, %entry], [%i.n, %latch]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %q = getelementptr inbounds i32, ptr %b, i64 %i
  br i1 %c, label %init, label %join
init:
  store i32 7, ptr %p
  br label %join
join:
  %x = load i32, ptr %p, !noundef !{}
  br i1 %c, label %latch, label %use
use:
  store i32 %x, ptr %q
  br label %latch
latch:
  %i.n = add nsw i64 %i, 1
  %m = icmp slt i64 %i.n, %n
  br i1 %m, label %l, label %done
done:
  ret void
}
define void @tgt(ptr noalias noundef %a, ptr noalias noundef %b, i64 noundef %n, i1 noundef %c) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %l, label %done
l:
  %i = phi i64 [0, %entry], [%i.n, %latch]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %q = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %p, !noundef !{}
  br i1 %c, label %init, label %join
init:
  store i32 7, ptr %p
  br label %join
join:
  br i1 %c, label %latch, label %use
use:
  store i32 %x, ptr %q
  br label %latch
latch:
  %i.n = add nsw i64 %i, 1
  %m = icmp slt i64 %i.n, %n
  br i1 %m, label %l, label %done
done:
  ret void
}
