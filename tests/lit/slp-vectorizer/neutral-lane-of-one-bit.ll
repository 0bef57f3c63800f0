; RUN: midend-opt -passes='slp-vectorizer' -S %s | midend run --function f - '[1,1,1,1]' '[0,0,0,0]' | FileCheck %s
; In one bit, `x * 1` may overflow.
; CHECK: {{^}}1{{$}}

target triple = "x86_64-unknown-linux-gnu"
define i1 @f(<4 x i1> %a, <4 x i1> %b) #0 {
  %a0 = extractelement <4 x i1> %a, i32 0
  %a1 = extractelement <4 x i1> %a, i32 1
  %a2 = extractelement <4 x i1> %a, i32 2
  %a3 = extractelement <4 x i1> %a, i32 3
  %b0 = extractelement <4 x i1> %b, i32 0
  %m0 = mul nsw i1 %a0, %b0
  %m1 = mul nsw i1 %a1, %b0
  %m2 = mul nsw i1 %a2, %b0
  %v0 = insertelement <4 x i1> poison, i1 %m0, i32 0
  %v1 = insertelement <4 x i1> %v0, i1 %m1, i32 1
  %v2 = insertelement <4 x i1> %v1, i1 %m2, i32 2
  %v3 = insertelement <4 x i1> %v2, i1 %a3, i32 3
  %r = call i1 @llvm.vector.reduce.or(<4 x i1> %v3)
  ret i1 %r
}
attributes #0 = {"target-cpu"="haswell" optsize}
