; Outside loops, a small callee stays a call if its work dwarfs that. A function that was compiled
; at -O3 is simplified again only if it takes one in.
; RUN: env EBB_DEBUG=clones %ebb %s 2>&1 | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define double @objective(ptr %x) {
  call void @step(ptr %x)
  %value = load double, ptr %x
  ret double %value
}

; It calls itself so as to stay a function.
; CHECK-LABEL: define {{.*}} @step.clone
; CHECK-NOT: @first.clone
; CHECK: call void @fill.clone
; CHECK-LABEL: define {{.*}} @fill.clone
; CHECK: loop:
; CHECK: %invariant = fmul
define void @step(ptr %x) "ebb-optimized" {
  %value = call double @first(ptr %x)
  call void @fill(ptr %x, double %value)
  %more = load volatile i1, ptr %x
  br i1 %more, label %recur, label %done
recur:
  call void @step(ptr %x)
  call void @step(ptr %x)
  br label %done
done:
  ret void
}

define double @first(ptr %x) {
  %value = load double, ptr %x
  ret double %value
}

define void @fill(ptr %x, double %value) "ebb-optimized" {
entry:
  %square = fmul double %value, %value
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %invariant = fmul double %square, 3.0
  %at = getelementptr double, ptr %x, i64 %i
  store double %invariant, ptr %at
  %next = add nuw nsw i64 %i, 1
  %end = icmp eq i64 %next, 1000
  br i1 %end, label %done, label %loop
done:
  ret void
}

declare double @ebb_gradient(ptr, ptr, ptr, i64)

define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @objective, ptr %context, ptr %variables, i64 1)
  ret void
}
