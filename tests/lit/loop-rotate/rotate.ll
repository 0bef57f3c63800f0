; RUN: midend-opt -passes=loop-rotate -S %s | FileCheck %s

declare void @use(i32)
declare i1 @once() noduplicate
declare void @llvm.experimental.noalias.scope.decl(metadata)

; CHECK-LABEL: @counted(
; CHECK: icmp slt i32 0, %n
; CHECK: body:
; CHECK-NEXT: [[I:%.*]] = phi i32
; CHECK-NEXT: #dbg_value(i32 [[I]],
; CHECK-NEXT: call void @use(i32 [[I]])
; CHECK: %stays = icmp slt i32 %next, %n
; CHECK-NEXT: br i1 %stays, label %body, {{.*}} !llvm.loop
; CHECK: #dbg_value(i32 %i.lcssa,
define i32 @counted(i32 %n) !dbg !7 {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %stays = icmp slt i32 %i, %n
  br i1 %stays, label %body, label %done
body:
    #dbg_value(i32 %i, !8, !DIExpression(), !9)
  call void @use(i32 %i)
  %next = add nsw i32 %i, 1
  br label %head, !llvm.loop !0
done:
    #dbg_value(i32 %i, !8, !DIExpression(), !9)
  ret i32 %i
}

; The phis exchange their values, so each copy must read the other's old one. The guard is decided.
; CHECK-LABEL: @swapping(
; CHECK-NOT: br i1
; CHECK: [[A:%.*]] = phi i32 [ 1, %entry ], [ [[B:%.*]], %body ]
; CHECK: [[B]] = phi i32 [ 2, %entry ], [ [[A]], %body ]
define void @swapping() {
entry:
  br label %head
head:
  %a = phi i32 [ 1, %entry ], [ %b, %body ]
  %b = phi i32 [ 2, %entry ], [ %a, %body ]
  %stays = icmp eq i32 %a, 1
  br i1 %stays, label %body, label %done
body:
  call void @use(i32 %a)
  br label %head
done:
  ret void
}

; CHECK-LABEL: @not_to_be_copied(
; CHECK: @once()
; CHECK-NOT: @once()
; CHECK: ret void
define void @not_to_be_copied() {
entry:
  br label %head
head:
  %stays = call i1 @once()
  br i1 %stays, label %body, label %done
body:
  call void @use(i32 0)
  br label %head
done:
  ret void
}

; The load now belongs to the trip after the store's, so it must not share the store's scope.
; CHECK-LABEL: @scope_in_header(
; CHECK: body:
; CHECK-NEXT: scope.decl(metadata [[OLD:![0-9]+]])
; CHECK-NEXT: store {{.*}} !noalias [[OLD]]
; CHECK-NOT: [[OLD]]
; CHECK: ret void
define void @scope_in_header(ptr %p, ptr %q) {
entry:
  br label %head
head:
  call void @llvm.experimental.noalias.scope.decl(metadata !1)
  %stays = load i1, ptr %p, !alias.scope !1
  br i1 %stays, label %body, label %done
body:
  store i8 0, ptr %q, !noalias !1
  br label %head
done:
  ret void
}

!llvm.module.flags = !{!4}
!llvm.dbg.cu = !{!5}
!0 = distinct !{!0}
!1 = !{!2}
!2 = distinct !{!2, !3}
!3 = distinct !{!3}
!4 = !{i32 2, !"Debug Info Version", i32 3}
!5 = distinct !DICompileUnit(language: DW_LANG_C11, file: !6, emissionKind: FullDebug)
!6 = !DIFile(filename: "count.c", directory: "")
!7 = distinct !DISubprogram(name: "counted", file: !6, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !5)
!8 = !DILocalVariable(name: "i", scope: !7)
!9 = !DILocation(line: 2, scope: !7)
