; The components of an array are groups of their own. A kernel that is given one array twice gets a
; clone that updates it in place.
; RUN: env EBB_DEBUG=versioning %ebb %s 2>&1 | FileCheck %s
; RUN: sed 's/@kernel(ptr %out, ptr %from/@kernel(ptr %out, ptr %out/;/^define/s/ptr %out, ptr %out/ptr %out, ptr %from/' %s \
; RUN:   | env EBB_DEBUG=versioning %ebb 2>&1 | FileCheck %s --check-prefix=TWICE
; RUN: sed 's/mul nsw i64 %n, %n/add i64 0, 1/' %s | env EBB_DEBUG=versioning %ebb 2>&1 \
; RUN:   | FileCheck %s --check-prefix=NEAR
; A loop that goes through a whole component reaches the next one.
; RUN: sed 's/icmp eq i64 %next, %n/icmp eq i64 %next, %cells/' %s \
; RUN:   | env EBB_DEBUG=versioning %ebb 2>&1 | FileCheck %s --check-prefix=NEAR

; CHECK: writes %out, accesses: 1
; CHECK-COUNT-2: reads %from, accesses: 1
; TWICE: writes %out, accesses: 2
; TWICE-NEXT: reads %out, accesses: 1
; NEAR: reads %from, accesses: 2

target triple = "x86_64-unknown-linux-gnu"

declare double @ebb_gradient(ptr, ptr, ptr, i64)

define internal void @kernel(ptr %out, ptr %from, i64 %n) {
entry:
  %cells = mul nsw i64 %n, %n
  br label %row
row:
  %i = phi i64 [ 0, %entry ], [ %next, %row ]
  %first = getelementptr inbounds double, ptr %from, i64 %i
  %second = getelementptr inbounds double, ptr %first, i64 %cells
  %density = load double, ptr %first
  %speed = load double, ptr %second
  %flux = fmul double %density, %speed
  %place = getelementptr inbounds double, ptr %out, i64 %i
  store double %flux, ptr %place
  %next = add nuw nsw i64 %i, 1
  %end = icmp eq i64 %next, %n
  br i1 %end, label %done, label %row
done:
  ret void
}

define internal double @objective(ptr %context) {
  %out = load ptr, ptr %context
  %second = getelementptr ptr, ptr %context, i64 1
  %from = load ptr, ptr %second
  %third = getelementptr ptr, ptr %context, i64 2
  %n = load i64, ptr %third
  call void @kernel(ptr %out, ptr %from, i64 %n)
  %result = load double, ptr %out
  ret double %result
}

define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @objective, ptr %context, ptr %variables, i64 1)
  ret void
}
