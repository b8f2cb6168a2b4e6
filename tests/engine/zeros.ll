; A vector loop keeps zero adjoints zero in the way that takes fewer instructions.
; RUN: env EBB_DEBUG=plan %ebb %s 2>&1 | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

@n = global i64 0
@out = global ptr null

; One result has four factors.
; CHECK: in power.clone, loop cells.versioned leaves 4 of 4 factors to guards
define double @power(ptr %u) {
entry:
  %n = load i64, ptr @n
  %v = load ptr, ptr @out
  br label %cells
cells:
  %i = phi i64 [ 0, %entry ], [ %next, %cells ]
  %from = getelementptr inbounds double, ptr %u, i64 %i
  %a = load double, ptr %from
  %b = fadd double %a, 1.0
  %c = fadd double %a, 2.0
  %ab = fmul double %a, %b
  %abc = fmul double %ab, %c
  %to = getelementptr inbounds double, ptr %v, i64 %i
  store double %abc, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %cells, label %done
done:
  ret double 0.0
}

; Three results have two factors between them.
; CHECK: in products.clone, loop cells.versioned leaves 0 of 2 factors to guards
define double @products(ptr %u) {
entry:
  %n = load i64, ptr @n
  %v = load ptr, ptr @out
  br label %cells
cells:
  %i = phi i64 [ 0, %entry ], [ %next, %cells ]
  %from = getelementptr inbounds double, ptr %u, i64 %i
  %a = load double, ptr %from
  %b = fadd double %a, 1.0
  %aa = fmul double %a, %a
  %ab = fmul double %a, %b
  %bb = fmul double %b, %b
  %first = getelementptr inbounds [3 x double], ptr %v, i64 %i, i64 0
  %second = getelementptr inbounds [3 x double], ptr %v, i64 %i, i64 1
  %third = getelementptr inbounds [3 x double], ptr %v, i64 %i, i64 2
  store double %aa, ptr %first
  store double %ab, ptr %second
  store double %bb, ptr %third
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %cells, label %done
done:
  ret double 0.0
}

declare double @ebb_gradient(ptr, ptr, ptr, i64)

; The last request is reported first.
define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @products, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @power, ptr %context, ptr %variables, i64 1)
  ret void
}
