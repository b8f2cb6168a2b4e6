; What the planner does about nests of loops, and about arrays of structs.
; RUN: env EBB_PRINT_PLANS=on %ebb %s 2>&1 | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

@n = global i64 0
@v = global ptr null

; What the inner loop carries is brought back by running the outer iteration again.
; CHECK-LABEL: plan of replay.clone
; CHECK: counted loop cells.versioned, {{.*}}replayed{{$}}
; CHECK-NEXT: read from copy %rate.versioned
; CHECK-NEXT: counted loop levels.versioned
; CHECK-NEXT: replay %flux.versioned = phi
; CHECK-NEXT: plan of
define double @replay(ptr %u) {
entry:
  %n = load i64, ptr @n
  br label %cells
cells:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi double [ 0.0, %entry ], [ %added, %latch ]
  %at = getelementptr inbounds double, ptr %u, i64 %i
  %rate = load double, ptr %at
  br label %levels
levels:
  %k = phi i64 [ 0, %cells ], [ %below, %levels ]
  %flux = phi double [ 1.0, %cells ], [ %passed, %levels ]
  %scaled = fmul double %flux, %rate
  %passed = fadd double %scaled, 1.0
  %below = add nuw nsw i64 %k, 1
  %deeper = icmp slt i64 %below, %n
  br i1 %deeper, label %levels, label %latch
latch:
  %added = fadd double %sum, %passed
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %cells, label %done
done:
  ret double %added
}

; A column that is read again and again is gathered, where a copy of its range would be the matrix.
; CHECK-LABEL: plan of column.clone
; CHECK-NOT: @__ebb_keep
; CHECK: tape {{.*}} @__ebb_gather(ptr {{.*}}%0, i64 3200,
; CHECK-NOT: @__ebb_keep
; CHECK: counted loop inner.versioned
; CHECK-NEXT: reload
; CHECK-NEXT: plan of
define double @column(ptr %u) {
entry:
  %n = load i64, ptr @n
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi double [ 0.0, %entry ], [ %added, %latch ]
  %weight = sitofp i64 %i to double
  br label %inner
inner:
  %k = phi i64 [ 0, %outer ], [ %below, %inner ]
  %partial = phi double [ %sum, %outer ], [ %added, %inner ]
  %at = getelementptr inbounds [400 x double], ptr %u, i64 %k
  %element = load double, ptr %at
  %square = fmul double %element, %element
  %term = fmul double %square, %weight
  %added = fadd double %partial, %term
  %below = add nuw nsw i64 %k, 1
  %deeper = icmp slt i64 %below, %n
  br i1 %deeper, label %inner, label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %outer, label %done
done:
  ret double %added
}

; The adjoints of a struct's fields are staged together, so that the loop may be vectorised.
; CHECK-LABEL: plan of fields.clone
; CHECK: counted loop fields.versioned, in order, parallel, 2 staged{{$}}
define double @fields(ptr %u) {
entry:
  %n = load i64, ptr @n
  %v = load ptr, ptr @v
  br label %fields
fields:
  %i = phi i64 [ 0, %entry ], [ %next, %fields ]
  %first = getelementptr inbounds [3 x double], ptr %u, i64 %i
  %a = load double, ptr %first
  %last = getelementptr inbounds double, ptr %first, i64 2
  %b = load double, ptr %last
  %ratio = fdiv double %a, %b
  %to = getelementptr inbounds double, ptr %v, i64 %i
  store double %ratio, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %fields, label %done
done:
  ret double 0.0
}

declare double @ebb_gradient(ptr, ptr, ptr, i64)

; The last request is reported first.
define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @fields, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @column, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @replay, ptr %context, ptr %variables, i64 1)
  ret void
}
