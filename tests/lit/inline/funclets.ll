; RUN: midend-opt -passes=always-inline -verify-each -S %s | FileCheck %s

declare i32 @__CxxFrameHandler3(...)
declare void @work(i32)

define internal void @cleans() alwaysinline personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @work(i32 1) to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  call void @work(i32 2) [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
done:
  call void @work(i32 3)
  ret void
}

; The cleanup has a handler, so its call must not get another.
define internal void @catches() alwaysinline personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @work(i32 4) to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  call void @work(i32 5) [ "funclet"(token %pad) ]
  cleanupret from %pad unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %caught = catchpad within %switch [ptr null, i32 64, ptr null]
  call void @work(i32 6) [ "funclet"(token %caught) ]
  catchret from %caught to label %done
done:
  ret void
}

; CHECK-LABEL: define void @invoked(
; CHECK:       invoke void @work(i32 2) [ "funclet"(token %[[PAD:.*]]) ]
; CHECK-NEXT:  unwind label %outer
; CHECK:       cleanupret from %[[PAD]] unwind label %outer
; CHECK:       invoke void @work(i32 3){{$}}
; CHECK:       call void @work(i32 5)
; CHECK:       catchswitch within none [label %catch.i] unwind label %outer
; CHECK:       invoke void @work(i32 6)
; CHECK-NEXT:  unwind label %outer
define void @invoked() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @cleans() to label %second unwind label %outer
second:
  invoke void @catches() to label %done unwind label %outer
outer:
  %which = phi i32 [ 10, %entry ], [ 20, %second ]
  %own = cleanuppad within none []
  call void @work(i32 %which) [ "funclet"(token %own) ]
  cleanupret from %own unwind to caller
done:
  ret void
}

; CHECK-LABEL: define void @in_a_funclet(
; CHECK:       invoke void @work(i32 1) [ "funclet"(token %own) ]
; CHECK:       %pad.i = cleanuppad within %own []
; CHECK-NEXT:  call void @work(i32 2) [ "funclet"(token %pad.i) ]
; CHECK-NEXT:  unreachable
; CHECK:       call void @work(i32 3) [ "funclet"(token %own) ]
; CHECK:       call void @catches() [ "funclet"(token %own) ]
; CHECK:       catchswitch within %mine
define void @in_a_funclet() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @work(i32 0) to label %done unwind label %first
first:
  %own = cleanuppad within none []
  call void @cleans() [ "funclet"(token %own) ]
  call void @catches() [ "funclet"(token %own) ]
  cleanupret from %own unwind label %last
last:
  %choice = catchswitch within none [label %handler] unwind to caller
handler:
  %mine = catchpad within %choice [ptr null, i32 64, ptr null]
  call void @catches() [ "funclet"(token %mine) ]
  catchret from %mine to label %done
done:
  ret void
}
