; A sum of floats in another order, which its flag allows.
; WRONG: float 1.0, float -0.0 => float 1.0, float 1.0
; WRONG: %m, %v => %v, %v
; WRONG: %m2 = fadd => %m2 = fmul
; WRONG: [ %whole, %middle ] => [ %j, %middle ]
define float @src(ptr noundef %x, i32 noundef %size) {
entry:
  %n = zext i32 %size to i64
  %none = icmp eq i32 %size, 0
  br i1 %none, label %done, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi float [ 1.0, %entry ], [ %s, %loop ]
  %p = getelementptr inbounds float, ptr %x, i64 %i
  %a = load float, ptr %p
  %s = fadd reassoc float %r, %a
  %next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %result = phi float [ 1.0, %entry ], [ %s, %loop ]
  ret float %result
}

define float @tgt(ptr noundef %x, i32 noundef %size) {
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
  %m = phi <2 x float> [ <float 1.0, float -0.0>, %test ], [ %m2, %wide ]
  %q = getelementptr float, ptr %x, i64 %j
  %v = load <2 x float>, ptr %q, align 1
  %m2 = fadd reassoc <2 x float> %m, %v
  %j2 = add i64 %j, 2
  %more = icmp ne i64 %j2, %whole
  br i1 %more, label %wide, label %middle
middle:
  %t = call reassoc float @llvm.vector.reduce.fadd.v2f32(float -0.0, <2 x float> %m2)
  %all = icmp eq i64 %whole, %n
  br i1 %all, label %done, label %loop
loop:
  %i = phi i64 [ 0, %test ], [ %whole, %middle ], [ %next, %loop ]
  %r = phi float [ 1.0, %test ], [ %t, %middle ], [ %s, %loop ]
  %p = getelementptr inbounds float, ptr %x, i64 %i
  %a = load float, ptr %p
  %s = fadd reassoc float %r, %a
  %next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %result = phi float [ 1.0, %entry ], [ %t, %middle ], [ %s, %loop ]
  ret float %result
}
