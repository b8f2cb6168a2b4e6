; Only the terms that an infinite derivative can reach pay for a test of their zero factors.
; RUN: env EBB_DEBUG=infinities %ebb %s 2>&1 | FileCheck %s --implicit-check-not=infinite
; RUN: env EBB_DEBUG=infinities EBB_ANALYSES=off %ebb %s 2>&1 | FileCheck %s --check-prefix=OFF

target triple = "x86_64-unknown-linux-gnu"

; A root is steep at zero: the adjoints before it, and the tangents after it, may be infinite.
; CHECK: infinite adjoint: %cosine = {{.*}}call
; CHECK: infinite adjoint: %before = fmul
; CHECK: infinite tangent: %after = fmul
define double @steep(ptr %p) {
  %x = load double, ptr %p
  %cosine = call double @llvm.cos.f64(double %x)
  %before = fmul double %x, %cosine
  %root = call double @llvm.sqrt.f64(double %before)
  %after = fmul double %root, %x
  ret double %after
}

; OFF: infinite tangent adjoint: %plain = fmul
define double @smooth(ptr %p) {
  %y = load double, ptr %p
  %sine = call double @llvm.sin.f64(double %y)
  %plain = fmul double %sine, %y
  ret double %plain
}

declare double @ebb_gradient(ptr, ptr, ptr, i64)

; The last request is reported first.
define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @smooth, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @steep, ptr %context, ptr %variables, i64 1)
  ret void
}
