; A tile of a small fixed size. Its rows stay loops, its nest is versioned, and no chain runs from
; one row into the next.
; RUN: %compile %s | env EBB_PRINT_PLANS=on %ebb 2>&1 | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

@v = global ptr null

; CHECK-LABEL: plan of tile.clone
; CHECK: counted loop rows.versioned
; CHECK-NEXT: counted loop row.versioned, in order, parallel, chain of 2{{$}}
define double @tile(ptr %u) {
entry:
  %v = load ptr, ptr @v
  br label %rows
rows:
  %j = phi i64 [ 0, %entry ], [ %j.next, %row.done ]
  br label %row
row:
  %i = phi i64 [ 0, %rows ], [ %i.next, %row ]
  %i.next = add nuw nsw i64 %i, 1
  %here.at = getelementptr inbounds [14 x double], ptr %u, i64 %j, i64 %i
  %east.at = getelementptr inbounds i8, ptr %here.at, i64 8
  %north.at = getelementptr inbounds i8, ptr %here.at, i64 112
  %here = load double, ptr %here.at
  %east = load double, ptr %east.at
  %north = load double, ptr %north.at
  %slope = fsub double %east, %here
  %flux = fmul double %slope, %north
  %to = getelementptr inbounds [14 x double], ptr %v, i64 %j, i64 %i
  store double %flux, ptr %to
  %row.more = icmp ult i64 %i.next, 13
  br i1 %row.more, label %row, label %row.done
row.done:
  %j.next = add nuw nsw i64 %j, 1
  %rows.more = icmp ult i64 %j.next, 13
  br i1 %rows.more, label %rows, label %done
done:
  ret double 0.0
}

declare double @ebb_gradient(ptr, ptr, ptr, i64)

define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @tile, ptr %context, ptr %variables, i64 1)
  ret void
}
