; Stores change their order behind a test for overlap.
; WRONG: and i1 %long, %safe => and i1 %long, true
; WRONG: %shifted, 2 => %shifted, 1
; WRONG: %gap, 1 => %gap, 0
; WRONG: [ %whole, %middle ] => [ %j, %middle ]
define void @src(ptr noundef %x, ptr noundef %y, i32 noundef %size) {
entry:
  %n = zext i32 %size to i64
  %none = icmp eq i32 %size, 0
  br i1 %none, label %done, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i8, ptr %x, i64 %i
  %a = load i8, ptr %p
  %o = getelementptr inbounds i8, ptr %y, i64 %i
  %b = load i8, ptr %o
  store i8 %b, ptr %p
  store i8 %a, ptr %o
  %next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @tgt(ptr noundef %x, ptr noundef %y, i32 noundef %size) {
entry:
  %n = zext i32 %size to i64
  %none = icmp eq i32 %size, 0
  br i1 %none, label %done, label %test
test:
  %xa = ptrtoint ptr %x to i64
  %ya = ptrtoint ptr %y to i64
  %gap = sub i64 %xa, %ya
  %shifted = add i64 %gap, 1
  %safe = icmp ugt i64 %shifted, 2
  %whole = and i64 %n, -2
  %long = icmp ne i64 %whole, 0
  %go = and i1 %long, %safe
  br i1 %go, label %wide, label %loop
wide:
  %j = phi i64 [ 0, %test ], [ %j2, %wide ]
  %q = getelementptr i8, ptr %x, i64 %j
  %v = load <2 x i8>, ptr %q, align 1
  %u = getelementptr i8, ptr %y, i64 %j
  %w = load <2 x i8>, ptr %u, align 1
  store <2 x i8> %w, ptr %q, align 1
  store <2 x i8> %v, ptr %u, align 1
  %j2 = add i64 %j, 2
  %more = icmp ne i64 %j2, %whole
  br i1 %more, label %wide, label %middle
middle:
  %all = icmp eq i64 %whole, %n
  br i1 %all, label %done, label %loop
loop:
  %i = phi i64 [ 0, %test ], [ %whole, %middle ], [ %next, %loop ]
  %p = getelementptr inbounds i8, ptr %x, i64 %i
  %a = load i8, ptr %p
  %o = getelementptr inbounds i8, ptr %y, i64 %i
  %b = load i8, ptr %o
  store i8 %b, ptr %p
  store i8 %a, ptr %o
  %next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
