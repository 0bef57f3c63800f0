declare void @bv(ptr byval([4 x i64]))
declare void @sx(i8 signext)
declare void @sr(ptr sret([4 x i64]))
declare zeroext i8 @zr()
define void @src_byval(ptr %p) { call void @bv(ptr byval([4 x i64]) %p)
 ret void }
define void @tgt_byval(ptr %p) { call void @bv(ptr %p)
 ret void }
define void @src_signext(i8 %p) { call void @sx(i8 signext %p)
 ret void }
define void @tgt_signext(i8 %p) { call void @sx(i8 %p)
 ret void }
define void @src_sret(ptr %p) { call void @sr(ptr sret([4 x i64]) %p)
 ret void }
define void @tgt_sret(ptr %p) { call void @sr(ptr %p)
 ret void }
