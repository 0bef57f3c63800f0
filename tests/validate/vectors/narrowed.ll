; The operands of a sum are computed in narrower lanes.
; WRONG: %m2 = add => %m2 = add nsw
; WRONG: %e = sext => %e = zext
; WRONG: [ %whole, %middle ] => [ %j, %middle ]
define i32 @src(ptr noundef %x, i32 noundef %size) {
entry:
  %n = zext i32 %size to i64
  %none = icmp eq i32 %size, 0
  br i1 %none, label %done, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi i32 [ 0, %entry ], [ %s, %loop ]
  %p = getelementptr inbounds i8, ptr %x, i64 %i
  %a = load i8, ptr %p
  %b = zext i8 %a to i32
  %c = sub nsw i32 %b, 100
  %s = add nsw i32 %r, %c
  %next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %result = phi i32 [ 0, %entry ], [ %s, %loop ]
  ret i32 %result
}

define i32 @tgt(ptr noundef %x, i32 noundef %size) {
entry:
  %n = zext i32 %size to i64
  %none = icmp eq i32 %size, 0
  br i1 %none, label %done, label %test
test:
  %whole = and i64 %n, -2
  %long = icmp ne i64 %whole, 0
  br i1 %long, label %wide, label %loop
wide:
  %j = phi i64 [ 0, %test ], [ %j2, %wide ]
  %m = phi <2 x i32> [ zeroinitializer, %test ], [ %m2, %wide ]
  %q = getelementptr i8, ptr %x, i64 %j
  %v = load <2 x i8>, ptr %q, align 1
  %w = zext <2 x i8> %v to <2 x i16>
  %d = sub <2 x i16> %w, splat (i16 100)
  %e = sext <2 x i16> %d to <2 x i32>
  %m2 = add <2 x i32> %m, %e
  %j2 = add i64 %j, 2
  %more = icmp ne i64 %j2, %whole
  br i1 %more, label %wide, label %middle
middle:
  %t = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %m2)
  %all = icmp eq i64 %whole, %n
  br i1 %all, label %done, label %loop
loop:
  %i = phi i64 [ 0, %test ], [ %whole, %middle ], [ %next, %loop ]
  %r = phi i32 [ 0, %test ], [ %t, %middle ], [ %s, %loop ]
  %p = getelementptr inbounds i8, ptr %x, i64 %i
  %a = load i8, ptr %p
  %b = zext i8 %a to i32
  %c = sub nsw i32 %b, 100
  %s = add nsw i32 %r, %c
  %next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %result = phi i32 [ 0, %entry ], [ %t, %middle ], [ %s, %loop ]
  ret i32 %result
}
