; An array that an outer loop does not write is compared with its copy once in each run of that loop.
; RUN: env EBB_DEBUG=memory EBB_PRINT_PLANS=on %ebb %s 2>&1 | FileCheck %s
; RUN: sed 's/store double 1.0, ptr @other/store double 1.0, ptr @places/' %s \
; RUN:   | env EBB_DEBUG=memory EBB_PRINT_PLANS=on %ebb 2>&1 | FileCheck %s --check-prefix=CHANGES
; RUN: sed 's/store double 1.0, ptr @other/fence seq_cst/' %s \
; RUN:   | env EBB_DEBUG=memory EBB_PRINT_PLANS=on %ebb 2>&1 | FileCheck %s --check-prefix=CHANGES
;
; Foreign code writes what it is given, what has escaped, and what its callbacks write.
; RUN: sed 's/store double 1.0, ptr @other/call i32 @MPI_Comm_size(ptr null, ptr @other)/' %s \
; RUN:   | env EBB_DEBUG=memory EBB_PRINT_PLANS=on %ebb 2>&1 | FileCheck %s
; RUN: sed 's/store double 1.0, ptr @other/call i32 @MPI_Comm_size(ptr null, ptr @places)/' %s \
; RUN:   | env EBB_DEBUG=memory EBB_PRINT_PLANS=on %ebb 2>&1 | FileCheck %s --check-prefix=CHANGES
; RUN: sed 's/store double 1.0, ptr @other/call i32 @MPI_Comm_size(ptr null, ptr @other)/' %s \
; RUN:   | sed 's/@lend(ptr null/@lend(ptr @places/' \
; RUN:   | env EBB_DEBUG=memory EBB_PRINT_PLANS=on %ebb 2>&1 | FileCheck %s --check-prefix=CHANGES
; RUN: sed 's/store double 1.0, ptr @other/call i32 @MPI_Comm_size(ptr null, ptr @other)/' %s \
; RUN:   | sed 's/@lend(ptr null/@lend(ptr @shift/' \
; RUN:   | env EBB_DEBUG=memory EBB_PRINT_PLANS=on %ebb 2>&1 | FileCheck %s --check-prefix=CHANGES

; CHECK: memory: steady in loop cells: %place = load
; CHECK: tape {{.*}} @__ebb_keep(i64 {{.*}}, i64 {{.*}}, i64 %{{[0-9]+}})
; CHANGES-NOT: steady
; CHANGES: tape {{.*}} @__ebb_keep(i64 {{.*}}, i64 {{.*}}, i64 0)

target triple = "x86_64-unknown-linux-gnu"

@places = internal global [2000 x double] zeroinitializer
@other = internal global double 0.0
@derivatives = internal global [2000 x double] zeroinitializer
@variable = internal constant { ptr, ptr, i64, i32, i32 }
    { ptr @places, ptr @derivatives, i64 2000, i32 8, i32 1 }

; It calls itself so as to stay a call.
define internal void @list(i64 %cell) {
  store double 1.0, ptr @other
  %more = icmp ugt i64 %cell, 1
  br i1 %more, label %recur, label %done
recur:
  %half = lshr i64 %cell, 1
  call void @list(i64 %half)
  %third = udiv i64 %cell, 3
  call void @list(i64 %third)
  br label %done
done:
  ret void
}

define internal double @objective(ptr %context) {
entry:
  br label %cells
cells:
  %cell = phi i64 [ 0, %entry ], [ %next_cell, %latch ]
  %before = phi double [ 0.0, %entry ], [ %sum, %latch ]
  call void @list(i64 %cell)
  %first = getelementptr inbounds double, ptr @places, i64 %cell
  br label %pairs
pairs:
  %i = phi i64 [ 0, %cells ], [ %next, %pairs ]
  %partial = phi double [ %before, %cells ], [ %sum, %pairs ]
  %at = getelementptr inbounds double, ptr %first, i64 %i
  %place = load double, ptr %at
  %square = fmul double %place, %place
  %sum = fadd double %partial, %square
  %next = add nuw nsw i64 %i, 1
  %end = icmp eq i64 %next, 1000
  br i1 %end, label %latch, label %pairs
latch:
  %next_cell = add nuw nsw i64 %cell, 1
  %last = icmp eq i64 %next_cell, 1000
  br i1 %last, label %move, label %cells
move:
  store double %sum, ptr @places
  ret double %sum
}

declare double @ebb_gradient(ptr, ptr, ptr, i64)
declare i32 @MPI_Comm_size(ptr, ptr)
declare void @lend(ptr)

define internal void @shift() {
  store double 2.0, ptr @places
  ret void
}

define i32 @main() {
  call void @lend(ptr null)
  call double @ebb_gradient(ptr @objective, ptr null, ptr @variable, i64 1)
  ret i32 0
}
