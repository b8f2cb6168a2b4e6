; Loops that are regular only if a test at run time passes. Their fallbacks assume nothing.
; RUN: env EBB_PRINT_PLANS=on %ebb %s 2>&1 | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

@n = global i64 0
@v = global ptr null
@shift = global i32 0

; An index of 32 bits that may wrap round.
; CHECK-LABEL: plan of wraps.clone
; CHECK: counted loop wraps.fallback{{$}}
; CHECK-NEXT: tape %a.fallback = load double, ptr %at.fallback
; CHECK: counted loop wraps.versioned, in order, parallel
; CHECK-NEXT: read from copy %a.versioned
define double @wraps(ptr %u) {
entry:
  %n = load i64, ptr @n
  %v = load ptr, ptr @v
  %shift = load i32, ptr @shift
  br label %wraps
wraps:
  %i = phi i64 [ 0, %entry ], [ %next, %wraps ]
  %narrow = trunc i64 %i to i32
  %index = add i32 %narrow, %shift
  %wide = zext i32 %index to i64
  %at = getelementptr inbounds double, ptr %u, i64 %wide
  %a = load double, ptr %at
  %square = fmul double %a, %a
  %to = getelementptr inbounds double, ptr %v, i64 %i
  store double %square, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %wraps, label %done
done:
  ret double 0.0
}

; An array's address that only some iterations load, from a struct that the store might reach.
; CHECK-LABEL: plan of roots.clone
; CHECK: counted loop roots.fallback
; CHECK-NEXT: tape %at.fallback = getelementptr inbounds double, ptr %u.fallback
; CHECK: counted loop roots.versioned, in order, parallel
; CHECK-NEXT: read from copy %a.versioned
; CHECK-NEXT: plan of
define double @roots(ptr %struct) {
entry:
  %n = load i64, ptr @n
  %v = load ptr, ptr @v
  br label %roots
roots:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %odd = trunc i64 %i to i1
  br i1 %odd, label %work, label %join
work:
  %u = load ptr, ptr %struct
  %at = getelementptr inbounds double, ptr %u, i64 %i
  %a = load double, ptr %at
  %square = fmul double %a, %a
  %to = getelementptr inbounds double, ptr %v, i64 %i
  store double %square, ptr %to
  br label %join
join:
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %roots, label %done
done:
  ret double 0.0
}

; Reals that are not known to be aligned.
; CHECK-LABEL: plan of loose.clone
; CHECK: tape %a.fallback = load {{.*}} align 1
; CHECK-NEXT: counted loop loose.versioned, in order, parallel
; CHECK-NEXT: read from copy %a.versioned = load {{.*}} align 8
define double @loose(ptr %u) {
entry:
  %n = load i64, ptr @n
  %v = load ptr, ptr @v
  br label %loose
loose:
  %i = phi i64 [ 0, %entry ], [ %next, %loose ]
  %at = getelementptr inbounds double, ptr %u, i64 %i
  %a = load double, ptr %at, align 1
  %square = fmul double %a, %a
  %to = getelementptr inbounds double, ptr %v, i64 %i
  store double %square, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loose, label %done
done:
  ret double 0.0
}

; The sign of a real chooses between two neighbours. The version loads both, and is then a stencil.
; CHECK-LABEL: plan of upwind.clone
; CHECK: counted loop upwind.fallback{{$}}
; CHECK: counted loop upwind.versioned, in order, parallel, chain of 2{{$}}
define double @upwind(ptr %u) {
entry:
  %n = load i64, ptr @n
  %v = load ptr, ptr @v
  br label %upwind
upwind:
  %i = phi i64 [ 0, %entry ], [ %next, %upwind ]
  %next = add nuw nsw i64 %i, 1
  %wind.at = getelementptr inbounds double, ptr %v, i64 %i
  %wind = load double, ptr %wind.at
  %forwards = fcmp ogt double %wind, 0.0
  %donor = select i1 %forwards, i64 %i, i64 %next
  %at = getelementptr inbounds double, ptr %u, i64 %donor
  %a = load double, ptr %at
  %flux = fmul double %wind, %a
  store double %flux, ptr %wind.at
  %more = icmp slt i64 %next, %n
  br i1 %more, label %upwind, label %done
done:
  %result = load double, ptr %v
  ret double %result
}

declare double @ebb_gradient(ptr, ptr, ptr, i64)

; The last request is reported first.
define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @upwind, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @loose, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @roots, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @wraps, ptr %context, ptr %variables, i64 1)
  ret void
}
