; RUN: midend-opt -p dce -S %s | FileCheck %s
; RUN: midend-opt --dce -S - < %s | FileCheck %s
; RUN: midend-opt -passes='require<aa>,function(verify<loops>,dce,invalidate<all>),verify' -aa-pipeline=basic-aa -verify-scev -S %s | FileCheck %s
; RUN: midend-opt -O1 %s -o %t.bc && midend-opt -S %t.bc | FileCheck %s
; CHECK: define i32 @f(
; CHECK-NEXT: ret i32 %x

; RUN: midend-opt -passes=dce,dce -print-changed -disable-output %s 2>&1 | FileCheck %s --check-prefix=CHANGED
; CHANGED: *** IR Dump After dce on f ***
; CHANGED: *** IR Dump After dce on f omitted because no change ***

; RUN: midend-opt -passes=sroa,dce -print-before=dce -opt-bisect-limit=2 -disable-output %s 2>&1 | FileCheck %s --check-prefix=BEFORE
; BEFORE: BISECT: running pass (2) dce on f
; BEFORE-NEXT: IR Dump Before dce on f
; BEFORE: %dead

; RUN: midend-opt -passes=adce,dce -opt-bisect-limit=1 -stats -time-passes -disable-output %s 2>&1 | FileCheck %s --check-prefix=REPORTS
; REPORTS: BISECT: NOT running pass (2) dce on f
; REPORTS: 1 adce - Number of instructions removed
; REPORTS: Pass execution timing report

; RUN: midend-opt -passes='sroa,licm,globaldce,simplifycfg<no-keep-loops>' -print-pipeline-passes | FileCheck %s --check-prefix=PIPELINE
; PIPELINE: function(sroa,loop(licm)),globaldce,function(simplifycfg<no-keep-loops>)
define i32 @f(i32 %x) {
  %dead = add i32 %x, 1
  ret i32 %x
}
