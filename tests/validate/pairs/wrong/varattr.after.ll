@v = global i32 0 
attributes #0={"bss-section"="x"}
define void @z(){
ret void
}
