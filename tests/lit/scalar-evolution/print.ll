; RUN: midend-opt -disable-output -passes='print<scalar-evolution>' %s 2>&1 | FileCheck %s

; CHECK-LABEL: Classifying expressions for: @search
; CHECK:      %i = phi i32
; CHECK-NEXT: -->  {0,+,1}<nuw><nsw><%inner> U: [0,2147483647) S: [0,2147483647) Exits: <<Unknown>> LoopDispositions: { %inner: Computable, %outer: Variant }
; CHECK:      %address = getelementptr
; CHECK-NEXT: -->  {%p,+,4}<nuw><%inner>
; CHECK:      %row.next = add
; CHECK-NEXT: -->  {1,+,1}<nuw><nsw><%outer> U: [1,11) S: [1,11) Exits: 10
; CHECK:      Determining loop execution counts for: @search
; CHECK-NEXT: Loop %inner: <multiple exits> Unpredictable backedge-taken count.
; CHECK-NEXT:   exit count for inner: ***COULDNOTCOMPUTE***
; CHECK-NEXT:   exit count for step: (-1 + (1 smax %n))
; CHECK-NEXT: Loop %inner: constant max backedge-taken count is i32 2147483646
; CHECK-NEXT: Loop %inner: symbolic max backedge-taken count is (-1 + (1 smax %n))
; CHECK:      Loop %outer: backedge-taken count is i32 9
; CHECK:      Loop %outer: Trip multiple is 10
define void @search(i32 %n, ptr %p) {
entry:
  br label %outer
outer:
  %row = phi i32 [ 0, %entry ], [ %row.next, %found ]
  br label %inner
inner:
  %i = phi i32 [ 0, %outer ], [ %i.next, %step ]
  %address = getelementptr inbounds i32, ptr %p, i32 %i
  %item = load i32, ptr %address
  %hit = icmp eq i32 %item, 0
  br i1 %hit, label %found, label %step
step:
  %i.next = add nsw i32 %i, 1
  %more = icmp slt i32 %i.next, %n
  br i1 %more, label %inner, label %found
found:
  %row.next = add i32 %row, 1
  %again = icmp ult i32 %row.next, 10
  br i1 %again, label %outer, label %done
done:
  ret void
}

; CHECK-LABEL: Determining loop execution counts for: @cases
; CHECK-NEXT: Loop %loop: backedge-taken count is ((7 + (-1 * %n)) umin (20 + (-1 * %n)))
define void @cases(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %n, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  switch i8 %i, label %loop [ i8 7, label %done
                              i8 20, label %done ]
done:
  ret void
}

; CHECK-LABEL: Determining loop execution counts for: @checked
; CHECK-NEXT: Loop %loop: backedge-taken count is i16 10922
define void @checked() {
entry:
  br label %loop
loop:
  %i = phi i16 [ 0, %entry ], [ %next, %loop ]
  %pair = call { i16, i1 } @llvm.sadd.with.overflow.i16(i16 %i, i16 3)
  %next = extractvalue { i16, i1 } %pair, 0
  %overflow = extractvalue { i16, i1 } %pair, 1
  br i1 %overflow, label %done, label %loop
done:
  ret void
}

; CHECK-LABEL: Determining loop execution counts for: @by_threes
; CHECK: Loop %loop: Trip multiple is 3
define void @by_threes(i32 %n) {
entry:
  %rest = urem i32 %n, 3
  %whole = icmp eq i32 %rest, 0
  %some = icmp ne i32 %n, 0
  %both = and i1 %whole, %some
  br i1 %both, label %loop, label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
