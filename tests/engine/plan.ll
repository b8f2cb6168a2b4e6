; The planner tapes the cheapest values from which the reverse sweep can get all that it reads.
; RUN: env EBB_PRINT_PLANS=on %ebb %s 2>&1 | FileCheck %s
; RUN: env EBB_PRINT_PLANS=on EBB_ANALYSES=off %ebb %s 2>&1 | FileCheck %s --check-prefix=OFF

target triple = "x86_64-unknown-linux-gnu"

@n = global i64 0
@v = global ptr null

; The versioned loop reads from one copy of its range, and tapes nothing. Its fallback tapes.
; CHECK-LABEL: plan of stencil.clone
; CHECK: tape {{.*}} @__ebb_keep(
; CHECK: counted loop stencil.fallback{{$}}
; CHECK-NEXT: tape %b.fallback = load
; CHECK-NEXT: tape %a.fallback = load
; CHECK-NEXT: counted loop stencil.versioned, in order, parallel, chain of 2
; CHECK-NEXT: read from copy %b.versioned = load
; CHECK-NEXT: read from copy %a.versioned = load
; CHECK-NEXT: plan of
;
; Without analyses even addresses are taped.
; OFF-LABEL: plan of stencil.clone
; OFF-NEXT: open loop stencil{{$}}
; OFF-NEXT: tape %left = getelementptr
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

; What an iteration hands to the next has to be taped, and a cosine is too dear to compute again.
; CHECK-LABEL: plan of recurrence.clone
; CHECK: counted loop recurrence{{$}}
; CHECK-NEXT: tape %state = phi
; CHECK-NEXT: tape {{.*}} @llvm.cos.f64(double %square)
; CHECK-NOT: tape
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

; The last request is reported first.
define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @recurrence, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @stencil, ptr %context, ptr %variables, i64 1)
  ret void
}
