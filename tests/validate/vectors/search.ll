; A search. The scalar loop makes again the trips among which there is a match.
; WRONG: i64 %j, i64 %j2 => i64 %j2, i64 %j2
; WRONG: reduce.or => reduce.and
; WRONG: (<2 x i1> %f) => (<2 x i1> %d)
; WRONG: %j2, 1000 => %j2, 1002
; WRONG: i1 false, i1 %more => i1 true, i1 %more
@text = global [1001 x i8] zeroinitializer

define i64 @src(i8 noundef %k) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %p = getelementptr inbounds i8, ptr @text, i64 %i
  %a = load i8, ptr %p
  %found = icmp eq i8 %a, %k
  br i1 %found, label %done, label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %next, 1001
  br i1 %again, label %loop, label %done
done:
  %result = phi i64 [ %i, %loop ], [ -1, %latch ]
  ret i64 %result
}

define i64 @tgt(i8 noundef %k) {
entry:
  %k1 = insertelement <2 x i8> poison, i8 %k, i64 0
  %ks = shufflevector <2 x i8> %k1, <2 x i8> poison, <2 x i32> zeroinitializer
  br label %wide
wide:
  %j = phi i64 [ 0, %entry ], [ %j2, %wide ]
  %q = getelementptr i8, ptr @text, i64 %j
  %v = load <2 x i8>, ptr %q, align 1
  %d = icmp eq <2 x i8> %v, %ks
  %f = freeze <2 x i1> %d
  %any = call i1 @llvm.vector.reduce.or.v2i1(<2 x i1> %f)
  %j2 = add i64 %j, 2
  %more = icmp ne i64 %j2, 1000
  %go = select i1 %any, i1 false, i1 %more
  %resume = select i1 %any, i64 %j, i64 %j2
  br i1 %go, label %wide, label %loop
loop:
  %i = phi i64 [ %resume, %wide ], [ %next, %latch ]
  %p = getelementptr inbounds i8, ptr @text, i64 %i
  %a = load i8, ptr %p
  %found = icmp eq i8 %a, %k
  br i1 %found, label %done, label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %next, 1001
  br i1 %again, label %loop, label %done
done:
  %result = phi i64 [ %i, %loop ], [ -1, %latch ]
  ret i64 %result
}
