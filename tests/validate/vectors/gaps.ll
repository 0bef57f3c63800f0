; A wide load takes in bytes that the source skips. The last trip is left to the scalar loop.
; WRONG: %n, -1 => %n, 0
; WRONG: <i32 0, i32 2> => <i32 0, i32 0>
define i8 @src(ptr noundef %x, i32 noundef %size) {
entry:
  %n = zext i32 %size to i64
  %none = icmp eq i32 %size, 0
  br i1 %none, label %done, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi i8 [ 0, %entry ], [ %s, %loop ]
  %p = getelementptr inbounds i16, ptr %x, i64 %i
  %a = load i8, ptr %p
  %s = xor i8 %r, %a
  %next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %result = phi i8 [ 0, %entry ], [ %s, %loop ]
  ret i8 %result
}

define i8 @tgt(ptr noundef %x, i32 noundef %size) {
entry:
  %n = zext i32 %size to i64
  %none = icmp eq i32 %size, 0
  br i1 %none, label %done, label %test
test:
  %fewer = add i64 %n, -1
  %whole = and i64 %fewer, -2
  %long = icmp ne i64 %whole, 0
  br i1 %long, label %wide, label %loop
wide:
  %j = phi i64 [ 0, %test ], [ %j2, %wide ]
  %m = phi <2 x i8> [ zeroinitializer, %test ], [ %m2, %wide ]
  %q = getelementptr i16, ptr %x, i64 %j
  %w = load <4 x i8>, ptr %q, align 1
  %v = shufflevector <4 x i8> %w, <4 x i8> poison, <2 x i32> <i32 0, i32 2>
  %m2 = xor <2 x i8> %m, %v
  %j2 = add i64 %j, 2
  %more = icmp ne i64 %j2, %whole
  br i1 %more, label %wide, label %middle
middle:
  %t = call i8 @llvm.vector.reduce.xor.v2i8(<2 x i8> %m2)
  %all = icmp eq i64 %whole, %n
  br i1 %all, label %done, label %loop
loop:
  %i = phi i64 [ 0, %test ], [ %whole, %middle ], [ %next, %loop ]
  %r = phi i8 [ 0, %test ], [ %t, %middle ], [ %s, %loop ]
  %p = getelementptr inbounds i16, ptr %x, i64 %i
  %a = load i8, ptr %p
  %s = xor i8 %r, %a
  %next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %result = phi i8 [ 0, %entry ], [ %t, %middle ], [ %s, %loop ]
  ret i8 %result
}
