; The last element that matches. Each lane keeps where it saw its own.
; WRONG: icmp ugt i32 => icmp sgt i32
; WRONG: %js, splat (i32 1) => %js, splat (i32 0)
; WRONG: %js, splat (i32 2) => %js, splat (i32 1)
define i8 @src(ptr noundef %x, i8 noundef %k, i32 noundef %size) {
entry:
  %n = zext i32 %size to i64
  %none = icmp eq i32 %size, 0
  br i1 %none, label %done, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi i8 [ 3, %entry ], [ %s, %loop ]
  %p = getelementptr inbounds i8, ptr %x, i64 %i
  %a = load i8, ptr %p
  %c = icmp sgt i8 %a, %k
  %s = select i1 %c, i8 %a, i8 %r
  %next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %result = phi i8 [ 3, %entry ], [ %s, %loop ]
  ret i8 %result
}

define i8 @tgt(ptr noundef %x, i8 noundef %k, i32 noundef %size) {
entry:
  %n = zext i32 %size to i64
  %none = icmp eq i32 %size, 0
  br i1 %none, label %done, label %test
test:
  %k1 = insertelement <2 x i8> poison, i8 %k, i64 0
  %ks = shufflevector <2 x i8> %k1, <2 x i8> poison, <2 x i32> zeroinitializer
  %whole = and i64 %n, -2
  %long = icmp ne i64 %whole, 0
  br i1 %long, label %wide, label %loop
wide:
  %j = phi i64 [ 0, %test ], [ %j2, %wide ]
  %m = phi <2 x i8> [ splat (i8 3), %test ], [ %m2, %wide ]
  %at = phi <2 x i32> [ zeroinitializer, %test ], [ %at2, %wide ]
  %js = phi <2 x i32> [ <i32 0, i32 1>, %test ], [ %js2, %wide ]
  %q = getelementptr i8, ptr %x, i64 %j
  %v = load <2 x i8>, ptr %q, align 1
  %d = icmp sgt <2 x i8> %v, %ks
  %f = freeze <2 x i1> %d
  %m2 = select <2 x i1> %f, <2 x i8> %v, <2 x i8> %m
  %here = add <2 x i32> %js, splat (i32 1)
  %at2 = select <2 x i1> %f, <2 x i32> %here, <2 x i32> %at
  %js2 = add <2 x i32> %js, splat (i32 2)
  %j2 = add i64 %j, 2
  %more = icmp ne i64 %j2, %whole
  br i1 %more, label %wide, label %middle
middle:
  %at.0 = extractelement <2 x i32> %at2, i64 0
  %at.1 = extractelement <2 x i32> %at2, i64 1
  %m.0 = extractelement <2 x i8> %m2, i64 0
  %m.1 = extractelement <2 x i8> %m2, i64 1
  %later = icmp ugt i32 %at.0, %at.1
  %t = select i1 %later, i8 %m.0, i8 %m.1
  %all = icmp eq i64 %whole, %n
  br i1 %all, label %done, label %loop
loop:
  %i = phi i64 [ 0, %test ], [ %whole, %middle ], [ %next, %loop ]
  %r = phi i8 [ 3, %test ], [ %t, %middle ], [ %s, %loop ]
  %p = getelementptr inbounds i8, ptr %x, i64 %i
  %a = load i8, ptr %p
  %c = icmp sgt i8 %a, %k
  %s = select i1 %c, i8 %a, i8 %r
  %next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %result = phi i8 [ 3, %entry ], [ %t, %middle ], [ %s, %loop ]
  ret i8 %result
}
