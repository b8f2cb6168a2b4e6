; A loop that divides its counter is split into rows, even if it checks its bounds or has a rare call.
; RUN: env EBB_DEBUG=clones %ebb %s 2>&1 | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

@length = global i64 0
@bound = global i64 0

; CHECK-LABEL: define {{.*}} @objective.clone
; CHECK: row.done
define double @objective(ptr %x) {
entry:
  %length = load i64, ptr @length
  %bound = load i64, ptr @bound
  br label %loop
loop:
  %cell = phi i64 [ 0, %entry ], [ %next, %latch ]
  %partial = phi double [ 0.0, %entry ], [ %sum, %latch ]
  %column = urem i64 %cell, %length
  %outside = icmp ugt i64 %column, %bound
  br i1 %outside, label %fail, label %read
fail:
  call void @abort()
  unreachable
read:
  %at = getelementptr double, ptr %x, i64 %column
  %value = load double, ptr %at
  %sum = fadd double %partial, %value
  %odd = fcmp olt double %value, 0.0
  br i1 %odd, label %warn, label %latch
warn:
  call i32 @putchar(i32 33)
  br label %latch
latch:
  %next = add nuw nsw i64 %cell, 1
  %end = icmp eq i64 %next, 1000
  br i1 %end, label %done, label %loop
done:
  ret double %sum
}

declare void @abort() noreturn
declare i32 @putchar(i32)
declare double @ebb_gradient(ptr, ptr, ptr, i64)

define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @objective, ptr %context, ptr %variables, i64 1)
  ret void
}
