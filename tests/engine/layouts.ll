; Arrays that are not laid out as one plain grid.
; RUN: env EBB_PRINT_PLANS=on %ebb %s 2>&1 | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

@n = global i64 0
@v = global ptr null
@stride = global i64 0

; A view with a stride that is known only at run time has a version for one, and a version for others.
; CHECK-LABEL: plan of view.clone
; CHECK-DAG: counted loop view.fallback.versioned
; CHECK-DAG: counted loop view.versioned, in order, parallel
define double @view(ptr %u) {
entry:
  %n = load i64, ptr @n
  %v = load ptr, ptr @v
  %stride = load i64, ptr @stride
  br label %view
view:
  %i = phi i64 [ 0, %entry ], [ %next, %view ]
  %index = mul nsw i64 %i, %stride
  %at = getelementptr inbounds double, ptr %u, i64 %index
  %a = load double, ptr %at
  %square = fmul double %a, %a
  %to = getelementptr inbounds double, ptr %v, i64 %index
  store double %square, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %view, label %done
done:
  ret double 0.0
}

; A struct that is loaded, added to and stored as a whole, and one of which all fields are read.
; CHECK-LABEL: plan of structs.clone
; CHECK: counted loop structs.versioned, in order, parallel, 2 staged as a struct
; CHECK: leave the adjoint of store double %new.x.versioned
; CHECK-NEXT: leave the adjoint of store double %new.y.versioned
define double @structs(ptr %u) {
entry:
  %n = load i64, ptr @n
  %v = load ptr, ptr @v
  br label %structs
structs:
  %i = phi i64 [ 0, %entry ], [ %next, %structs ]
  %at.x = getelementptr inbounds { double, double }, ptr %u, i64 %i, i32 0
  %at.y = getelementptr inbounds { double, double }, ptr %u, i64 %i, i32 1
  %to.x = getelementptr inbounds { double, double }, ptr %v, i64 %i, i32 0
  %to.y = getelementptr inbounds { double, double }, ptr %v, i64 %i, i32 1
  %y = load double, ptr %at.y
  %x = load double, ptr %at.x
  %old.x = load double, ptr %to.x
  %old.y = load double, ptr %to.y
  %product = fmul double %x, %y
  %quotient = fdiv double %x, %y
  %new.x = fadd double %old.x, %product
  %new.y = fadd double %old.y, %quotient
  store double %new.x, ptr %to.x
  store double %new.y, ptr %to.y
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %structs, label %done
done:
  ret double 0.0
}

; Rows behind pointers are one array if they lie side by side. Otherwise three neighbouring rows
; share their copies, and each is reversed from its end.
; CHECK-LABEL: plan of pointers.clone
; CHECK: counted loop column.fallback.versioned, parallel{{$}}
; CHECK-COUNT-3: read from copy
; CHECK-NEXT: counted loop row.versioned, in order if its rows are apart
; CHECK: counted loop column.versioned, in order, parallel
; CHECK-COUNT-3: read from copy
define double @pointers(ptr %rows) {
entry:
  %n = load i64, ptr @n
  %v = load ptr, ptr @v
  br label %row
row:
  %j = phi i64 [ 0, %entry ], [ %next.j, %row.done ]
  %first = getelementptr inbounds ptr, ptr %rows, i64 %j
  %second = getelementptr inbounds ptr, ptr %first, i64 1
  %third = getelementptr inbounds ptr, ptr %first, i64 2
  %above = load ptr, ptr %first
  %here = load ptr, ptr %second
  %below = load ptr, ptr %third
  br label %column
column:
  %i = phi i64 [ 0, %row ], [ %next, %column ]
  %at.a = getelementptr inbounds double, ptr %above, i64 %i
  %at.b = getelementptr inbounds double, ptr %here, i64 %i
  %at.c = getelementptr inbounds double, ptr %below, i64 %i
  %a = load double, ptr %at.a
  %b = load double, ptr %at.b
  %c = load double, ptr %at.c
  %sum = fadd double %a, %c
  %product = fmul double %sum, %b
  %to = getelementptr inbounds double, ptr %v, i64 %i
  store double %product, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %column, label %row.done
row.done:
  %next.j = add nuw nsw i64 %j, 1
  %more.rows = icmp slt i64 %next.j, %n
  br i1 %more.rows, label %row, label %done
done:
  ret double 0.0
}

declare double @ebb_gradient(ptr, ptr, ptr, i64)

; The last request is reported first.
define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @pointers, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @structs, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @view, ptr %context, ptr %variables, i64 1)
  ret void
}
