; A value is active if it depends on a real in memory, and the result or memory depends on it.
; RUN: env EBB_DEBUG=activity %ebb %s 2>&1 | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

@table = constant [2 x double] [double 2.0, double 3.0]
@index = global i64 0
@single = global float 0.0

; CHECK-LABEL: active in varied_and_useful.clone
; CHECK-NEXT: double: %x = load
; CHECK-NEXT: double: %product = fmul
; CHECK-NEXT: active in
define double @varied_and_useful(ptr %p) {
  %x = load double, ptr %p
  %i = load i64, ptr @index
  %entry = getelementptr double, ptr @table, i64 %i
  %constant = load double, ptr %entry
  %integer = sitofp i64 %i to double
  %passive = fadd double %constant, %integer
  %product = fmul double %x, %passive
  ret double %product
}

; What only decides a choice, or is rounded, is not useful. What is only moved may be a pair of
; floats in transit.
; CHECK-LABEL: active in steps.clone
; CHECK-NEXT: double: %x = load
; CHECK-NEXT: float: %x = load
; CHECK-NEXT: double: %chosen = select
; CHECK-NEXT: float: %chosen = select
; CHECK-NEXT: active in
define double @steps(ptr %p) {
  %x = load double, ptr %p
  %q = getelementptr double, ptr %p, i64 1
  %y = load double, ptr %q
  %rounded = call double @llvm.floor.f64(double %y)
  %less = fcmp olt double %y, 3.0
  %chosen = select i1 %less, double %x, double %rounded
  ret double %chosen
}

; A store makes a value useful, and each precision has a plane of its own.
; CHECK-LABEL: active in stored.clone
; CHECK-NEXT: double: %x = load
; CHECK-NEXT: float: %narrow = fptrunc
; CHECK-NEXT: float: store float %narrow
define double @stored(ptr %p) {
  %x = load double, ptr %p
  %narrow = fptrunc double %x to float
  store float %narrow, ptr @single
  ret double 0.0
}

declare double @ebb_gradient(ptr, ptr, ptr, i64)

; The last request is reported first.
define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @stored, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @steps, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @varied_and_useful, ptr %context, ptr %variables, i64 1)
  ret void
}
