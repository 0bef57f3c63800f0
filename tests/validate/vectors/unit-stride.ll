; The stride is tested to be 1, and a vector of counters is stored.
; WRONG: icmp eq i64 %stride => icmp sge i64 %stride
; WRONG: %js2 = add => %js2 = add nsw
; WRONG: <i8 0, i8 1> => <i8 1, i8 0>
define void @src(ptr noundef %x, i64 noundef %stride, i32 noundef %size) {
entry:
  %n = zext i32 %size to i64
  %none = icmp eq i32 %size, 0
  br i1 %none, label %done, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = mul nsw i64 %i, %stride
  %p = getelementptr inbounds i8, ptr %x, i64 %at
  %a = trunc i64 %i to i8
  store i8 %a, ptr %p
  %next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @tgt(ptr noundef %x, i64 noundef %stride, i32 noundef %size) {
entry:
  %n = zext i32 %size to i64
  %none = icmp eq i32 %size, 0
  br i1 %none, label %done, label %test
test:
  %safe = icmp eq i64 %stride, 1
  %whole = and i64 %n, -2
  %long = icmp ne i64 %whole, 0
  %go = and i1 %long, %safe
  br i1 %go, label %wide, label %loop
wide:
  %j = phi i64 [ 0, %test ], [ %j2, %wide ]
  %js = phi <2 x i8> [ <i8 0, i8 1>, %test ], [ %js2, %wide ]
  %q = getelementptr i8, ptr %x, i64 %j
  store <2 x i8> %js, ptr %q, align 1
  %js2 = add <2 x i8> %js, splat (i8 2)
  %j2 = add i64 %j, 2
  %more = icmp ne i64 %j2, %whole
  br i1 %more, label %wide, label %middle
middle:
  %all = icmp eq i64 %whole, %n
  br i1 %all, label %done, label %loop
loop:
  %i = phi i64 [ 0, %test ], [ %whole, %middle ], [ %next, %loop ]
  %at = mul nsw i64 %i, %stride
  %p = getelementptr inbounds i8, ptr %x, i64 %at
  %a = trunc i64 %i to i8
  store i8 %a, ptr %p
  %next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
