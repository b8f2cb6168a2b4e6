; The planner tapes the cheapest values from which the reverse sweep can get all that it reads.
; RUN: env EBB_PRINT_PLANS=on %ebb %s 2>&1 | FileCheck %s
; RUN: env EBB_PRINT_PLANS=on EBB_ANALYSES=off %ebb %s 2>&1 | FileCheck %s --check-prefix=OFF

target triple = "x86_64-unknown-linux-gnu"

@n = global i64 0
@v = global ptr null

; The versioned loop tapes nothing. Its fallback has to.
; CHECK-LABEL: plan of stencil.clone
; CHECK: counted loop stencil.versioned
; OFF-LABEL: plan of stencil.clone
; OFF-NOT: versioned
define double @stencil(ptr %u) {
entry:
  %n = load i64, ptr @n
  %v = load ptr, ptr @v
  br label %stencil
stencil:
  %i = phi i64 [ 0, %entry ], [ %next, %stencil ]
  %left = getelementptr inbounds double, ptr %u, i64 %i
  %a = load double, ptr %left
  %right = getelementptr inbounds double, ptr %left, i64 1
  %b = load double, ptr %right
  %product = fmul double %a, %b
  %to = getelementptr inbounds double, ptr %v, i64 %i
  store double %product, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %stencil, label %done
done:
  ret double 0.0
}

; CHECK-LABEL: plan of recurrence.clone
define double @recurrence(ptr %u) {
entry:
  %n = load i64, ptr @n
  %first = load double, ptr %u
  br label %recurrence
recurrence:
  %i = phi i64 [ 0, %entry ], [ %next, %recurrence ]
  %state = phi double [ %first, %entry ], [ %sine, %recurrence ]
  %square = fmul double %state, %state
  %sine = call double @llvm.sin.f64(double %square)
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %recurrence, label %done
done:
  ret double %sine
}

declare double @ebb_gradient(ptr, ptr, ptr, i64)

define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @stencil, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @recurrence, ptr %context, ptr %variables, i64 1)
  ret void
}
