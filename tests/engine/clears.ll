; The adjoints of a stack object are cleared only in the calls that use it.
; RUN: env EBB_DEBUG=clones %ebb %s 2>&1 | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

@flag = global i1 false
@place = global ptr null

declare void @abort() noreturn

; CHECK-LABEL: define {{.*}} @uses.clone
; CHECK: %used = phi i1
; CHECK: call void @__ebb_clear(ptr %always, i64 64)
; CHECK-NEXT: [[SIZE:%.*]] = select i1 %used, i64 64, i64 0
; CHECK-NEXT: call void @__ebb_clear(ptr %sometimes, i64 [[SIZE]])
; CHECK-NEXT: ret double
define double @uses(ptr %x) {
entry:
  %always = alloca [8 x double]
  %sometimes = alloca [8 x double]
  %fatally = alloca [8 x double]
  store volatile ptr %always, ptr @place
  %wanted = load volatile i1, ptr @flag
  br i1 %wanted, label %use, label %test
use:
  store volatile ptr %sometimes, ptr @place
  br label %test
test:
  %fails = load volatile i1, ptr @flag
  br i1 %fails, label %fail, label %done
fail:
  store volatile ptr %fatally, ptr @place
  call void @abort()
  unreachable
done:
  %value = load double, ptr %x
  ret double %value
}

declare double @ebb_gradient(ptr, ptr, ptr, i64)

define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @uses, ptr %context, ptr %variables, i64 1)
  ret void
}
