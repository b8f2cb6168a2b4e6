; A sine and a cosine of one angle are each other's partials, so neither is taped twice.
; RUN: env EBB_PRINT_PLANS=on %ebb %s 2>&1 | FileCheck %s --implicit-check-not=llvm.sin \
; RUN:   --implicit-check-not=llvm.cos --implicit-check-not=fneg

target triple = "x86_64-unknown-linux-gnu"

declare double @ebb_gradient(ptr, ptr, ptr, i64)

; CHECK-DAG: tape %sine = {{.*}}llvm.sin
; CHECK-DAG: tape %cosine = {{.*}}llvm.cos
define internal double @objective(ptr %place) {
  %angle = load double, ptr %place
  %sine = call double @llvm.sin.f64(double %angle)
  %cosine = call double @llvm.cos.f64(double %angle)
  %product = fmul double %sine, %cosine
  ret double %product
}

define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @objective, ptr %context, ptr %variables, i64 1)
  ret void
}
