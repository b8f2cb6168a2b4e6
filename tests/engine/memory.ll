; What the points-to analysis finds out about each load, from the whole program.
; RUN: env EBB_DEBUG=memory %ebb %s 2>&1 | FileCheck %s
; RUN: sed s/ebb_gradient/ebb_record/ %s | env EBB_DEBUG=memory %ebb 2>&1 \
; RUN:   | FileCheck %s --check-prefix=RECORDS

target triple = "x86_64-unknown-linux-gnu"

@x = internal global double 0.0
@dx = internal global double 0.0
@variable = internal constant { ptr, ptr, i64, i32, i32 } { ptr @x, ptr @dx, i64 1, i32 8, i32 1 }
@copy = internal global double 0.0
@clock = internal global double 0.0
@fields = internal global { double, double } zeroinitializer
@lent = internal global double 0.0
@exported = global double 0.0
@weights = internal global ptr null
@state = internal global ptr null

; CHECK-DAG: memory: lent is let out in main by call void @foreign
; CHECK-DAG: memory: lent escapes
; CHECK-DAG: active and constant: %input = load
; CHECK-DAG: passive and constant: %copied_before = load
; CHECK-DAG: passive and changing: %time = load
; CHECK-DAG: passive and constant: %unwritten_field = load
; CHECK-DAG: active and changing: %written_field = load
; CHECK-DAG: active and changing: %lent_out = load
; CHECK-DAG: active and changing: %visible = load
; CHECK-DAG: passive and constant: %weight = load
; CHECK-DAG: active and changing: %old_state = load
;
; The caller of a recording may change anything, but that gives it no derivative.
; RECORDS-NOT: and constant
; RECORDS: passive and changing: %weight = load
; RECORDS-NOT: and constant
define internal double @objective(ptr %context) {
  %input = load double, ptr @x
  %copied_before = load double, ptr @copy
  %time = load double, ptr @clock
  %unwritten_field = load double, ptr @fields
  %written_field = load double, ptr getelementptr (i8, ptr @fields, i64 8)
  %lent_out = load double, ptr @lent
  %visible = load double, ptr @exported
  %weights = load ptr, ptr @weights
  %weight = load double, ptr %weights
  %state = load ptr, ptr @state
  %old_state = load double, ptr %state
  %later = fadd double %time, %weight
  store double %later, ptr @clock
  %a = fmul double %input, %copied_before
  %b = fmul double %a, %unwritten_field
  %c = fmul double %b, %written_field
  %d = fmul double %c, %lent_out
  %e = fmul double %d, %visible
  %f = fmul double %e, %old_state
  store double %f, ptr getelementptr (i8, ptr @fields, i64 8)
  store double %f, ptr %state
  ret double %f
}

; Each call of a wrapper makes an object of its own, and a recursion ends.
define internal ptr @allocate(i64 %bytes) {
entry:
  %memory = call ptr @malloc(i64 %bytes)
  %failed = icmp eq ptr %memory, null
  br i1 %failed, label %again, label %done
again:
  %retried = call ptr @allocate(i64 %bytes)
  ret ptr %retried
done:
  ret ptr %memory
}

define i32 @main() {
  %weights = call ptr @allocate(i64 8)
  store ptr %weights, ptr @weights
  store double 2.0, ptr %weights
  %state = call ptr @allocate(i64 8)
  store ptr %state, ptr @state
  %input = load double, ptr @x
  store double %input, ptr @copy
  call void @foreign(ptr @lent)
  call double @ebb_gradient(ptr @objective, ptr null, ptr @variable, i64 1)
  call void @free(ptr %weights)
  ret i32 0
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @foreign(ptr)
declare double @ebb_gradient(ptr, ptr, ptr, i64)
