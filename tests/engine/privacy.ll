; What only one thread of a team can reach needs no lock for its adjoints.
; RUN: env EBB_DEBUG=memory %ebb %s 2>&1 | FileCheck %s --implicit-check-not='private: {{%shared|store double}}'

target triple = "x86_64-unknown-linux-gnu"

@board = internal global ptr null

declare double @ebb_gradient(ptr, ptr, ptr, i64)
declare void @__kmpc_fork_call(ptr, i32, ptr, ...)
declare noalias ptr @malloc(i64)

; A load that may reach shared memory too may leave a sum for the scratch in the thread's cache.
; CHECK: private: %own{{.*}} = load
; CHECK: private: store double %{{.*}}, ptr %in_sole
define internal void @region(ptr %thread, ptr %bound, ptr %given, ptr %holder, ptr %index) {
  %i = load i64, ptr %index
  %scratch = call ptr @malloc(i64 800)
  %posted = call ptr @malloc(i64 800)
  %handed = call ptr @malloc(i64 800)
  store ptr %posted, ptr @board
  store ptr %handed, ptr %holder
  %shared_argument = load double, ptr %given
  %in_scratch = getelementptr double, ptr %scratch, i64 %i
  store double %shared_argument, ptr %in_scratch
  %in_posted = getelementptr double, ptr %posted, i64 %i
  store double %shared_argument, ptr %in_posted
  %in_handed = getelementptr double, ptr %handed, i64 %i
  store double %shared_argument, ptr %in_handed
  %sole = call ptr @malloc(i64 800)
  %in_sole = getelementptr double, ptr %sole, i64 %i
  store double %shared_argument, ptr %in_sole
  %own = load double, ptr %sole
  %shared_by_global = load double, ptr %posted
  %shared_by_argument = load double, ptr %handed
  %first = icmp eq i64 %i, 0
  %either = select i1 %first, ptr %scratch, ptr %given
  %element = getelementptr double, ptr %either, i64 %i
  %shared_perhaps = load double, ptr %element
  %a = fmul double %own, %shared_by_global
  %b = fmul double %a, %shared_by_argument
  %c = fmul double %b, %shared_perhaps
  store double %c, ptr %given
  ret void
}

define internal double @objective(ptr %index) {
  %given = call ptr @malloc(i64 800)
  %unknown = load double, ptr %index
  store double %unknown, ptr %given
  %holder = alloca ptr
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr null, i32 3, ptr @region, ptr %given, ptr %holder, ptr %index)
  %result = load double, ptr %given
  ret double %result
}

define i32 @main(i32 %count, ptr %arguments) {
  call double @ebb_gradient(ptr @objective, ptr %arguments, ptr null, i64 0)
  ret i32 0
}
