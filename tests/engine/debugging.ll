; Statistics and debug counters work, although LLVM itself is built without assertions.
; RUN: env EBB_DEBUG=stats %ebb %s 2>&1 | FileCheck %s --check-prefix=ALL
; RUN: env EBB_DEBUG=stats,versioning=1 %ebb %s 2>&1 | FileCheck %s --check-prefix=ONE
; RUN: env EBB_DEBUG=stats,preaccumulation=999 %ebb %s 2>&1 | FileCheck %s --check-prefix=NONE
; RUN: env EBB_DEBUG=versionning not %ebb %s 2>&1 | FileCheck %s --check-prefix=MISTAKE

target triple = "x86_64-unknown-linux-gnu"

; ALL: preaccumulation - Expressions that are preaccumulated
; ALL: {{^ *}}2 versioning - Loops that are versioned
; ONE: {{^ *}}1 versioning - Loops that are versioned
; NONE-NOT: preaccumulated
; NONE: Loops that are versioned
; MISTAKE: ebb: EBB_DEBUG has 'versionning'

@n = global i64 0
@v = global ptr null

define double @first(ptr %u) {
entry:
  %n = load i64, ptr @n
  %v = load ptr, ptr @v
  br label %first
first:
  %i = phi i64 [ 0, %entry ], [ %next, %first ]
  %left = getelementptr inbounds double, ptr %u, i64 %i
  %a = load double, ptr %left
  %right = getelementptr inbounds double, ptr %left, i64 1
  %b = load double, ptr %right
  %product = fmul double %a, %b
  %to = getelementptr inbounds double, ptr %v, i64 %i
  store double %product, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %first, label %done
done:
  ret double 0.0
}

define double @second(ptr %u) {
entry:
  %n = load i64, ptr @n
  %v = load ptr, ptr @v
  br label %second
second:
  %i = phi i64 [ 0, %entry ], [ %next, %second ]
  %left = getelementptr inbounds double, ptr %u, i64 %i
  %a = load double, ptr %left
  %right = getelementptr inbounds double, ptr %left, i64 1
  %b = load double, ptr %right
  %product = fmul double %a, %b
  %to = getelementptr inbounds double, ptr %v, i64 %i
  store double %product, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %second, label %done
done:
  ret double 0.0
}

declare double @ebb_directional(ptr, ptr, ptr, i64, ptr)

define void @request(ptr %context, ptr %variables, ptr %slope) {
  call double @ebb_directional(ptr @first, ptr %context, ptr %variables, i64 1, ptr %slope)
  call double @ebb_directional(ptr @second, ptr %context, ptr %variables, i64 1, ptr %slope)
  ret void
}
