; In which order the reverse sweep takes the rows of a nest, and which copies serve them.
; RUN: env EBB_PRINT_PLANS=on %ebb %s 2>&1 | FileCheck %s
; RUN: %ebb %s -disable-output=false -S | FileCheck %s --check-prefix=CODE

target triple = "x86_64-unknown-linux-gnu"

@n = global i64 0
@v = global ptr null

; A sum that passes through the inner loop leaves the rows independent.
; CHECK-LABEL: plan of norm.clone
; CHECK: counted loop rows.versioned, in order{{$}}
; CHECK: counted loop cells.versioned, in order, parallel{{$}}
define double @norm(ptr %u) #0 {
entry:
  %n = load i64, ptr @n
  br label %rows
rows:
  %j = phi i64 [ 0, %entry ], [ %below, %latch ]
  %sum = phi double [ 0.0, %entry ], [ %added, %latch ]
  br label %cells
cells:
  %i = phi i64 [ 0, %rows ], [ %next, %cells ]
  %partial = phi double [ %sum, %rows ], [ %added, %cells ]
  %at = getelementptr inbounds [100 x double], ptr %u, i64 %j, i64 %i
  %a = load double, ptr %at
  %square = fmul double %a, %a
  %added = fadd double %partial, %square
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %cells, label %latch
latch:
  %below = add nuw nsw i64 %j, 1
  %again = icmp slt i64 %below, %n
  br i1 %again, label %rows, label %done
done:
  ret double %added
}

; So does one store for each row, as in the product of a matrix and a vector.
; CHECK-LABEL: plan of product.clone
; CHECK: counted loop rows.versioned, in order{{$}}
define double @product(ptr %u) #0 {
entry:
  %n = load i64, ptr @n
  %v = load ptr, ptr @v
  br label %rows
rows:
  %j = phi i64 [ 0, %entry ], [ %below, %latch ]
  br label %cells
cells:
  %i = phi i64 [ 0, %rows ], [ %next, %cells ]
  %partial = phi double [ 0.0, %rows ], [ %added, %cells ]
  %at = getelementptr inbounds [100 x double], ptr %u, i64 %j, i64 %i
  %a = load double, ptr %at
  %added = fadd double %partial, %a
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %cells, label %latch
latch:
  %to = getelementptr inbounds double, ptr %v, i64 %j
  store double %added, ptr %to
  %below = add nuw nsw i64 %j, 1
  %again = icmp slt i64 %below, %n
  br i1 %again, label %rows, label %done
done:
  ret double 0.0
}

; Rows that depend on each other are reversed from last to first, and so is each row. Its vectors
; are not turned round for that.
; CHECK-LABEL: plan of falling.clone
; CHECK: counted loop rows.versioned{{$}}
; CHECK: counted loop cells.versioned, parallel{{$}}
; CODE-LABEL: define {{.*}} @falling{{.*}}reverse(
; CODE-NOT: <i32 3, i32 2, i32 1, i32 0>
; CODE: store <4 x double>
; CODE-NOT: <i32 3, i32 2, i32 1, i32 0>
; CODE: {{^[}]}}
define double @falling(ptr %u) #0 {
entry:
  %n = load i64, ptr @n
  br label %rows
rows:
  %j = phi i64 [ 0, %entry ], [ %below, %latch ]
  %sum = phi double [ 0.0, %entry ], [ %damped, %latch ]
  br label %cells
cells:
  %i = phi i64 [ 0, %rows ], [ %next, %cells ]
  %partial = phi double [ %sum, %rows ], [ %added, %cells ]
  %at = getelementptr inbounds [100 x double], ptr %u, i64 %j, i64 %i
  %a = load double, ptr %at
  %square = fmul double %a, %a
  %added = fadd double %partial, %square
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %cells, label %latch
latch:
  %damped = fmul double %added, 0.75
  %below = add nuw nsw i64 %j, 1
  %again = icmp slt i64 %below, %n
  br i1 %again, label %rows, label %done
done:
  ret double %damped
}

; A row that is read just after it is written is read from a copy of all rows, made after the nest.
; CHECK-LABEL: plan of fresh.clone
; CHECK: counted loop rows.versioned, in order if its rows are apart{{$}}
; CHECK: read from copy %b.versioned = load
define double @fresh(ptr %u) #0 {
entry:
  %n = load i64, ptr @n
  %v = load ptr, ptr @v
  br label %rows
rows:
  %j = phi i64 [ 0, %entry ], [ %below, %latch ]
  %sum = phi double [ 0.0, %entry ], [ %added, %latch ]
  br label %fill
fill:
  %i = phi i64 [ 0, %rows ], [ %next, %fill ]
  %from = getelementptr inbounds [100 x double], ptr %u, i64 %j, i64 %i
  %a = load double, ptr %from
  %scaled = fmul double %a, 3.0
  %to = getelementptr inbounds [100 x double], ptr %v, i64 %j, i64 %i
  store double %scaled, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %fill, label %use
use:
  %k = phi i64 [ 0, %fill ], [ %further, %use ]
  %partial = phi double [ %sum, %fill ], [ %added, %use ]
  %at = getelementptr inbounds [100 x double], ptr %v, i64 %j, i64 %k
  %b = load double, ptr %at
  %square = fmul double %b, %b
  %added = fadd double %partial, %square
  %further = add nuw nsw i64 %k, 1
  %left = icmp slt i64 %further, %n
  br i1 %left, label %use, label %latch
latch:
  %below = add nuw nsw i64 %j, 1
  %again = icmp slt i64 %below, %n
  br i1 %again, label %rows, label %done
done:
  ret double %added
}

; A local array lies apart from all else with no test, and one copy at the return serves its loads.
; CHECK-LABEL: plan of scratch.clone
; CHECK: tape {{.*}} @__ebb_keep_scratch(
; CHECK: counted loop use, in order, parallel, chain of 2{{$}}
; CHECK-NEXT: read from copy
; CHECK-NEXT: read from copy
define double @scratch(ptr %u) #0 {
entry:
  %row = alloca [100 x double]
  %n = load i64, ptr @n
  %rate = load double, ptr %u
  br label %fill
fill:
  %i = phi i64 [ 0, %entry ], [ %next, %fill ]
  %level = phi double [ %rate, %entry ], [ %raised, %fill ]
  %to = getelementptr inbounds double, ptr %row, i64 %i
  store double %level, ptr %to
  %raised = fadd double %level, %rate
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %i, %n
  br i1 %more, label %fill, label %use
use:
  %k = phi i64 [ 0, %fill ], [ %further, %use ]
  %sum = phi double [ 0.0, %fill ], [ %added, %use ]
  %further = add nuw nsw i64 %k, 1
  %here = getelementptr inbounds double, ptr %row, i64 %k
  %a = load double, ptr %here
  %there = getelementptr inbounds double, ptr %row, i64 %further
  %b = load double, ptr %there
  %product = fmul double %a, %b
  %added = fadd double %sum, %product
  %left = icmp slt i64 %further, %n
  br i1 %left, label %use, label %done
done:
  ret double %added
}

declare double @ebb_gradient(ptr, ptr, ptr, i64)

; The last request is reported first.
define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @scratch, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @fresh, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @falling, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @product, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @norm, ptr %context, ptr %variables, i64 1)
  ret void
}

attributes #0 = { "target-cpu"="haswell" }
