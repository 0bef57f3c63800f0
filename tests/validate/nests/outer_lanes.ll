; Sums of columns, two at a time if the sums lie apart from the table, and then the last one alone.
; WRONG: %apart = icmp uge i64 %shifted, %both => %apart = icmp uge i64 %shifted, %table.size
; WRONG: %ok = and i1 %small, %apart => %ok = and i1 %apart, true
; WRONG: %column.next = add i64 %column, 2 => %column.next = add i64 %column, 4
; WRONG: %even = and i64 %columns, -2 => %even = add i64 %columns, 0
; WRONG: %rest = icmp ne i64 %even, %columns => %rest = icmp ne i64 %even, %even
; WRONG: %again = icmp ne i64 %row.next, %rows => %again = icmp ult i64 %row.next, 2
; WRONG: %sums = fadd <2 x float> => %sums = fadd nnan <2 x float>
; WRONG: [ zeroinitializer, %pair ] => [ <float 0.0, float -0.0>, %pair ]
; WRONG: load <2 x float>, ptr %cells, align 4 => load <2 x float>, ptr %cells, align 8
define void @src(ptr noundef %out, ptr noundef %table, i64 noundef %rows, i64 noundef %columns) {
entry:
  %has.rows = icmp sgt i64 %rows, 0
  %has.columns = icmp sgt i64 %columns, 0
  %any = and i1 %has.rows, %has.columns
  br i1 %any, label %outer, label %done
outer:
  %j = phi i64 [ 0, %entry ], [ %j.next, %put ]
  br label %inner
inner:
  %i = phi i64 [ 0, %outer ], [ %i.next, %inner ]
  %old = phi float [ 0.0, %outer ], [ %sum, %inner ]
  %start = mul nsw i64 %i, %columns
  %index = add nsw i64 %start, %j
  %cell = getelementptr inbounds float, ptr %table, i64 %index
  %x = load float, ptr %cell
  %sum = fadd float %old, %x
  %i.next = add nsw i64 %i, 1
  %more = icmp slt i64 %i.next, %rows
  br i1 %more, label %inner, label %put
put:
  %place = getelementptr inbounds float, ptr %out, i64 %j
  store float %sum, ptr %place
  %j.next = add nsw i64 %j, 1
  %further = icmp slt i64 %j.next, %columns
  br i1 %further, label %outer, label %done
done:
  ret void
}
define void @tgt(ptr noundef %out, ptr noundef %table, i64 noundef %rows, i64 noundef %columns) {
entry:
  %has.rows = icmp sgt i64 %rows, 0
  %has.columns = icmp sgt i64 %columns, 0
  %any = and i1 %has.rows, %has.columns
  br i1 %any, label %test, label %done
test:
  %few.rows = icmp ult i64 %rows, 1000000
  %fewer = sub i64 %columns, 2
  %few.columns = icmp ult i64 %fewer, 1000000
  %small = and i1 %few.rows, %few.columns
  %out.size = shl i64 %columns, 2
  %table.size = mul i64 %out.size, %rows
  %both = add i64 %out.size, %table.size
  %from = ptrtoint ptr %table to i64
  %to = ptrtoint ptr %out to i64
  %distance = sub i64 %to, %from
  %shifted = add i64 %distance, %out.size
  %apart = icmp uge i64 %shifted, %both
  %ok = and i1 %small, %apart
  %even = and i64 %columns, -2
  br i1 %ok, label %pair, label %plain
pair:
  %column = phi i64 [ 0, %test ], [ %column.next, %put.pair ]
  br label %down
down:
  %row = phi i64 [ 0, %pair ], [ %row.next, %down ]
  %olds = phi <2 x float> [ zeroinitializer, %pair ], [ %sums, %down ]
  %first = mul i64 %row, %columns
  %at = add i64 %first, %column
  %cells = getelementptr float, ptr %table, i64 %at
  %xs = load <2 x float>, ptr %cells, align 4
  %sums = fadd <2 x float> %olds, %xs
  %row.next = add i64 %row, 1
  %again = icmp ne i64 %row.next, %rows
  br i1 %again, label %down, label %put.pair
put.pair:
  %places = getelementptr float, ptr %out, i64 %column
  store <2 x float> %sums, ptr %places, align 4
  %column.next = add i64 %column, 2
  %pairs = icmp ne i64 %column.next, %even
  br i1 %pairs, label %pair, label %middle
middle:
  %rest = icmp ne i64 %even, %columns
  br i1 %rest, label %plain, label %done
plain:
  %resume = phi i64 [ 0, %test ], [ %column.next, %middle ]
  br label %outer
outer:
  %j = phi i64 [ %resume, %plain ], [ %j.next, %put ]
  br label %inner
inner:
  %i = phi i64 [ 0, %outer ], [ %i.next, %inner ]
  %old = phi float [ 0.0, %outer ], [ %sum, %inner ]
  %start = mul nsw i64 %i, %columns
  %index = add nsw i64 %start, %j
  %cell = getelementptr inbounds float, ptr %table, i64 %index
  %x = load float, ptr %cell
  %sum = fadd float %old, %x
  %i.next = add nsw i64 %i, 1
  %more = icmp slt i64 %i.next, %rows
  br i1 %more, label %inner, label %put
put:
  %place = getelementptr inbounds float, ptr %out, i64 %j
  store float %sum, ptr %place
  %j.next = add nsw i64 %j, 1
  %further = icmp slt i64 %j.next, %columns
  br i1 %further, label %outer, label %done
done:
  ret void
}
