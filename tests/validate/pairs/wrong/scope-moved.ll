!0 = distinct !{!0}
!1 = distinct !{!1,!0}
!2 = !{!1}

define void @src(ptr %p, i64 %n) {
e:
br label %l
l:
%i = phi i64 [0,%e],[%j,%l]
%j = add i64 %i, 1
%a = getelementptr i8, ptr %p, i64 %i
%b = getelementptr i8, ptr %p, i64 %j
call void @llvm.experimental.noalias.scope.decl(metadata !2)
%v = load i8, ptr %a, !noalias !2
%w = add i8 %v, 1

store i8 %w, ptr %b, !alias.scope !2
%c = icmp ult i64 %j, %n
br i1 %c, label %l, label %x
x:
ret void
}
define void @tgt(ptr %p, i64 %n) {
e:
br label %l
l:
%i = phi i64 [0,%e],[%j,%l]
%j = add i64 %i, 1
%a = getelementptr i8, ptr %p, i64 %i
%b = getelementptr i8, ptr %p, i64 %j

%v = load i8, ptr %a, !noalias !2
%w = add i8 %v, 1
call void @llvm.experimental.noalias.scope.decl(metadata !2)
store i8 %w, ptr %b, !alias.scope !2
%c = icmp ult i64 %j, %n
br i1 %c, label %l, label %x
x:
ret void
}
