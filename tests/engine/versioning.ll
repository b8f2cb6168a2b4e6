; A loop is versioned if an inspector can measure the range of each group of its accesses.
; RUN: env EBB_DEBUG=versioning %ebb %s 2>&1 | FileCheck %s
; RUN: env EBB_DEBUG=versioning EBB_ANALYSES=off %ebb %s 2>&1 | count 0

target triple = "x86_64-unknown-linux-gnu"

@n = global i64 0
@v = global ptr null
@indices = global [1000 x i32] zeroinitializer

; CHECK-LABEL: loop stencil in stencil.clone is versioned
; CHECK-NEXT: writes %v, accesses: 1
; CHECK-NEXT: reads %0, accesses: 2, exact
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

; The inspector follows indices.
; CHECK-LABEL: loop gather in gather.clone is versioned
; CHECK-NEXT: writes %v, accesses: 1
; CHECK-NEXT: reads @indices, accesses: 1, exact
; CHECK-NEXT: reads %0, accesses: 1, exact
define double @gather(ptr %u) {
entry:
  %n = load i64, ptr @n
  %v = load ptr, ptr @v
  br label %gather
gather:
  %i = phi i64 [ 0, %entry ], [ %next, %gather ]
  %where = getelementptr inbounds i32, ptr @indices, i64 %i
  %j = load i32, ptr %where
  %from = getelementptr inbounds double, ptr %u, i32 %j
  %a = load double, ptr %from
  %product = fmul double %a, %a
  %to = getelementptr inbounds double, ptr %v, i64 %i
  store double %product, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %gather, label %done
done:
  ret double 0.0
}

; It follows a little arithmetic from a real to an address, but calls no library.
; CHECK-NEXT: loop deposit in deposit.clone cannot be inspected
; CHECK-NOT: versioned
define double @deposit(ptr %u) {
entry:
  %n = load i64, ptr @n
  %v = load ptr, ptr @v
  br label %deposit
deposit:
  %i = phi i64 [ 0, %entry ], [ %next, %deposit ]
  %from = getelementptr inbounds double, ptr %u, i64 %i
  %a = load double, ptr %from
  %place = call double @llvm.exp.f64(double %a)
  %cell = fptosi double %place to i64
  %to = getelementptr inbounds double, ptr %v, i64 %cell
  store double %a, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %deposit, label %done
done:
  ret double 0.0
}

declare double @llvm.exp.f64(double)
declare double @ebb_gradient(ptr, ptr, ptr, i64)

; The last request is reported first.
define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @deposit, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @gather, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @stencil, ptr %context, ptr %variables, i64 1)
  ret void
}
