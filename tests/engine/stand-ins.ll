; A stand-in is cloned for the processor of each caller, so it can be inlined and has its vectors.
; RUN: env EBB_DEBUG=clones %ebb %s 2>&1 | FileCheck %s --implicit-check-not='call {{.*}}divdc3'
; CHECK-DAG: define internal double @wide.clone
; CHECK-DAG: define internal double @narrow.clone

target triple = "x86_64-unknown-linux-gnu"

declare { double, double } @__divdc3(double, double, double, double)
declare double @ebb_gradient(ptr, ptr, ptr, i64)

define internal double @wide(ptr %z) "target-features"="+avx2" {
  %x = load double, ptr %z
  %quotient = call { double, double } @__divdc3(double 1.0, double 2.0, double %x, double 3.0)
  %real = extractvalue { double, double } %quotient, 0
  ret double %real
}

define internal double @narrow(ptr %z) "target-features"="+sse2" {
  %x = load double, ptr %z
  %quotient = call { double, double } @__divdc3(double 1.0, double 2.0, double %x, double 3.0)
  %real = extractvalue { double, double } %quotient, 0
  ret double %real
}

define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @wide, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @narrow, ptr %context, ptr %variables, i64 1)
  ret void
}
