; Two copies of an operation may give a zero different signs. The length rules out the exact model of undef.
define i32 @src(float %x, i32 %a0, ptr %p, ptr %q) {
  %a1 = xor i32 %a0, 3
  %a2 = xor i32 %a1, 4
  %a3 = xor i32 %a2, 5
  %a4 = xor i32 %a3, 6
  %a5 = xor i32 %a4, 7
  %a6 = xor i32 %a5, 8
  %a7 = xor i32 %a6, 9
  %a8 = xor i32 %a7, 10
  %a9 = xor i32 %a8, 11
  %a10 = xor i32 %a9, 12
  %a11 = xor i32 %a10, 13
  %a12 = xor i32 %a11, 14
  %a13 = xor i32 %a12, 15
  %a14 = xor i32 %a13, 16
  %a15 = xor i32 %a14, 17
  %a16 = xor i32 %a15, 18
  %a17 = xor i32 %a16, 19
  %a18 = xor i32 %a17, 20
  %a19 = xor i32 %a18, 21
  %a20 = xor i32 %a19, 22
  %a21 = xor i32 %a20, 23
  %a22 = xor i32 %a21, 24
  %a23 = xor i32 %a22, 25
  %a24 = xor i32 %a23, 26
  %a25 = xor i32 %a24, 27
  %a26 = xor i32 %a25, 28
  %a27 = xor i32 %a26, 29
  %a28 = xor i32 %a27, 30
  %a29 = xor i32 %a28, 31
  %a30 = xor i32 %a29, 32
  %a31 = xor i32 %a30, 33
  %a32 = xor i32 %a31, 34
  %a33 = xor i32 %a32, 35
  %a34 = xor i32 %a33, 36
  %a35 = xor i32 %a34, 37
  %a36 = xor i32 %a35, 38
  %a37 = xor i32 %a36, 39
  %a38 = xor i32 %a37, 40
  %a39 = xor i32 %a38, 41
  %a40 = xor i32 %a39, 42
  %a41 = xor i32 %a40, 43
  %a42 = xor i32 %a41, 44
  %a43 = xor i32 %a42, 45
  %a44 = xor i32 %a43, 46
  %a45 = xor i32 %a44, 47
  %y = fadd nsz float %x, 0.0
  store float %y, ptr %p
  store float %y, ptr %q
  ret i32 %a45
}

define i32 @tgt(float %x, i32 %a0, ptr %p, ptr %q) {
  %a1 = xor i32 %a0, 3
  %a2 = xor i32 %a1, 4
  %a3 = xor i32 %a2, 5
  %a4 = xor i32 %a3, 6
  %a5 = xor i32 %a4, 7
  %a6 = xor i32 %a5, 8
  %a7 = xor i32 %a6, 9
  %a8 = xor i32 %a7, 10
  %a9 = xor i32 %a8, 11
  %a10 = xor i32 %a9, 12
  %a11 = xor i32 %a10, 13
  %a12 = xor i32 %a11, 14
  %a13 = xor i32 %a12, 15
  %a14 = xor i32 %a13, 16
  %a15 = xor i32 %a14, 17
  %a16 = xor i32 %a15, 18
  %a17 = xor i32 %a16, 19
  %a18 = xor i32 %a17, 20
  %a19 = xor i32 %a18, 21
  %a20 = xor i32 %a19, 22
  %a21 = xor i32 %a20, 23
  %a22 = xor i32 %a21, 24
  %a23 = xor i32 %a22, 25
  %a24 = xor i32 %a23, 26
  %a25 = xor i32 %a24, 27
  %a26 = xor i32 %a25, 28
  %a27 = xor i32 %a26, 29
  %a28 = xor i32 %a27, 30
  %a29 = xor i32 %a28, 31
  %a30 = xor i32 %a29, 32
  %a31 = xor i32 %a30, 33
  %a32 = xor i32 %a31, 34
  %a33 = xor i32 %a32, 35
  %a34 = xor i32 %a33, 36
  %a35 = xor i32 %a34, 37
  %a36 = xor i32 %a35, 38
  %a37 = xor i32 %a36, 39
  %a38 = xor i32 %a37, 40
  %a39 = xor i32 %a38, 41
  %a40 = xor i32 %a39, 42
  %a41 = xor i32 %a40, 43
  %a42 = xor i32 %a41, 44
  %a43 = xor i32 %a42, 45
  %a44 = xor i32 %a43, 46
  %a45 = xor i32 %a44, 47
  %y = fadd nsz float %x, 0.0
  %z = fadd nsz float %x, 0.0
  store float %y, ptr %p
  store float %z, ptr %q
  ret i32 %a45
}
