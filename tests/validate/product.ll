; c[i * n + j] += a[i * n + k] * b[k * n + j], as the planner meets it.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

define void @product(ptr noundef captures(none) %0, ptr noundef readonly captures(none) %1, ptr noundef readonly captures(none) %2, i32 noundef %3) "target-cpu"="x86-64-v3" {
  %5 = icmp sgt i32 %3, 0
  br i1 %5, label %8, label %7

6:
  br label %7

7:
  ret void

8:
  %9 = zext nneg i32 %3 to i64
  br label %10

10:
  %11 = phi i64 [ 0, %8 ], [ %14, %13 ]
  %12 = mul nuw nsw i64 %11, %9
  br label %15

13:
  %14 = add nuw nsw i64 %11, 1
  %exitcond = icmp ne i64 %14, %9
  br i1 %exitcond, label %10, label %6

15:
  %16 = phi i64 [ 0, %10 ], [ %21, %20 ]
  %17 = add nuw nsw i64 %12, %16
  %18 = getelementptr inbounds double, ptr %0, i64 %17
  %19 = load double, ptr %18, align 8
  br label %22

20:
  %21 = add nuw nsw i64 %16, 1
  %exitcond1 = icmp ne i64 %21, %9
  br i1 %exitcond1, label %15, label %13

22:
  %23 = phi double [ %32, %22 ], [ %19, %15 ]
  %24 = phi i64 [ 0, %15 ], [ %33, %22 ]
  %25 = add nuw nsw i64 %12, %24
  %26 = getelementptr inbounds double, ptr %1, i64 %25
  %27 = load double, ptr %26, align 8
  %28 = mul nuw nsw i64 %24, %9
  %29 = add nuw nsw i64 %28, %16
  %30 = getelementptr inbounds double, ptr %2, i64 %29
  %31 = load double, ptr %30, align 8
  %32 = call double @llvm.fmuladd.f64(double %27, double %31, double %23)
  store double %32, ptr %18, align 8
  %33 = add nuw nsw i64 %24, 1
  %exitcond2 = icmp ne i64 %33, %9
  br i1 %exitcond2, label %22, label %20
}
