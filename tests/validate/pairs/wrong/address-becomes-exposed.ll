define i64 @src_addr(ptr captures(address) %p) { %x = ptrtoaddr ptr %p to i64
 ret i64 %x }
define i64 @tgt_addr(ptr captures(address) %p) { %x = ptrtoint ptr %p to i64
 ret i64 %x }
