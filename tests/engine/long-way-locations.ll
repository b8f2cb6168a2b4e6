; The call of a long way has a location even if its branch has none. The inliner would otherwise
; leave the way's own locations in a function that they are not of.
; RUN: env EBB_DEBUG=clones %ebb %s 2>&1 | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

@y = global double 0.0

; CHECK: call {{.*}} @scaled.clone.way{{.*}} !dbg
define double @scaled(ptr %p) !dbg !3 {
entry:
  %a = load double, ptr %p, !dbg !5
  %zero = fcmp oeq double %a, 0.0, !dbg !5
  br i1 %zero, label %done, label %long
long:
  %y = load double, ptr @y, !dbg !5
  %sum = fadd double %y, %a, !dbg !5
  store double %sum, ptr @y, !dbg !5
  br label %done
done:
  ret double 0.0
}

declare double @ebb_gradient(ptr, ptr, ptr, i64)

define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @scaled, ptr %context, ptr %variables, i64 1)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "scaled.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "scaled", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 2, scope: !3)
