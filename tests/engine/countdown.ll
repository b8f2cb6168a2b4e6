; flang's loops count down, and LLVM may drop the sign from one's test. Both loops still have one
; length, so the second reads the row that the first has written, and their nest is versioned whole.
; RUN: env EBB_DEBUG=versioning %ebb %s 2>&1 | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

@bounds = global [3 x i32] zeroinitializer
@w = global ptr null

; CHECK-NOT: too coarse
; CHECK: loop rows in kernel.clone is versioned
; CHECK-NEXT: writes %w, accesses: 2
define double @kernel(ptr %p) "ebb-optimized" {
entry:
  %w = load ptr, ptr @w
  %narrow.first = load i32, ptr @bounds
  %narrow.last = load i32, ptr getelementptr (i32, ptr @bounds, i64 1)
  %narrow.width = load i32, ptr getelementptr (i32, ptr @bounds, i64 2)
  %first = sext i32 %narrow.first to i64
  %last = sext i32 %narrow.last to i64
  %width = sext i32 %narrow.width to i64
  %span = sub nsw i64 %last, %first
  %trips = add nsw i64 %span, 1
  %any = icmp sgt i64 %span, -1
  br i1 %any, label %rows, label %done
rows:
  %k = phi i64 [ 0, %entry ], [ %next.k, %row.done ]
  %before = phi double [ 0.0, %entry ], [ %added, %row.done ]
  %start = mul nsw i64 %k, %width
  br label %fill
fill:
  %i = phi i64 [ %start, %rows ], [ %next.i, %fill ]
  %left.i = phi i64 [ %trips, %rows ], [ %fewer.i, %fill ]
  %from = getelementptr double, ptr %p, i64 %i
  %a = load double, ptr %from
  %square = fmul double %a, %a
  %to = getelementptr double, ptr %w, i64 %i
  store double %square, ptr %to
  %next.i = add nsw i64 %i, 1
  %fewer.i = add nsw i64 %left.i, -1
  %more.i = icmp ugt i64 %left.i, 1
  br i1 %more.i, label %fill, label %sum
sum:
  %j = phi i64 [ %start, %fill ], [ %next.j, %sum ]
  %left.j = phi i64 [ %trips, %fill ], [ %fewer.j, %sum ]
  %partial = phi double [ %before, %fill ], [ %added, %sum ]
  %fresh = getelementptr double, ptr %w, i64 %j
  %b = load double, ptr %fresh
  %product = fmul double %b, %b
  %added = fadd double %partial, %product
  %next.j = add nsw i64 %j, 1
  %fewer.j = add nsw i64 %left.j, -1
  %more.j = icmp sgt i64 %left.j, 1
  br i1 %more.j, label %sum, label %row.done
row.done:
  %next.k = add nuw nsw i64 %k, 1
  %more.k = icmp slt i64 %next.k, %width
  br i1 %more.k, label %rows, label %done
done:
  %result = phi double [ 0.0, %entry ], [ %added, %row.done ]
  ret double %result
}

declare double @ebb_gradient(ptr, ptr, ptr, i64)

define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @kernel, ptr %context, ptr %variables, i64 1)
  ret void
}
