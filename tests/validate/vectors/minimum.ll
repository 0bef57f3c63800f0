; A minimum, gathered in lanes.
; WRONG: reduce.smin => reduce.umin
; WRONG: splat (i8 127) => splat (i8 126)
; WRONG: smin.v2i8(<2 x i8> %m2) => smin.v2i8(<2 x i8> %m)
define i8 @src(ptr noundef %x, i32 noundef %size) {
entry:
  %n = zext i32 %size to i64
  %none = icmp eq i32 %size, 0
  br i1 %none, label %done, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi i8 [ 127, %entry ], [ %s, %loop ]
  %p = getelementptr inbounds i8, ptr %x, i64 %i
  %a = load i8, ptr %p
  %s = call i8 @llvm.smin.i8(i8 %r, i8 %a)
  %next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %result = phi i8 [ 127, %entry ], [ %s, %loop ]
  ret i8 %result
}

define i8 @tgt(ptr noundef %x, i32 noundef %size) {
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
  %m = phi <2 x i8> [ splat (i8 127), %test ], [ %m2, %wide ]
  %q = getelementptr i8, ptr %x, i64 %j
  %v = load <2 x i8>, ptr %q, align 1
  %m2 = call <2 x i8> @llvm.smin.v2i8(<2 x i8> %v, <2 x i8> %m)
  %j2 = add i64 %j, 2
  %more = icmp ne i64 %j2, %whole
  br i1 %more, label %wide, label %middle
middle:
  %t = call i8 @llvm.vector.reduce.smin.v2i8(<2 x i8> %m2)
  %all = icmp eq i64 %whole, %n
  br i1 %all, label %done, label %loop
loop:
  %i = phi i64 [ 0, %test ], [ %whole, %middle ], [ %next, %loop ]
  %r = phi i8 [ 127, %test ], [ %t, %middle ], [ %s, %loop ]
  %p = getelementptr inbounds i8, ptr %x, i64 %i
  %a = load i8, ptr %p
  %s = call i8 @llvm.smin.i8(i8 %r, i8 %a)
  %next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %result = phi i8 [ 127, %entry ], [ %t, %middle ], [ %s, %loop ]
  ret i8 %result
}
