; The functions that jit_test.cpp differentiates.

%triple = type { double, float, double }

@calls = global i32 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @construct, ptr null }]

declare double @sin(double)
declare void @ebb_checkpoint_binomial(i32)

define internal void @construct() {
  store i32 1, ptr @calls
  ret void
}

; x times the sine of y.
define double @scalar(double %x, double %y) {
  %sine = call double @sin(double %y)
  %z = fmul double %x, %sine
  ret double %z
}

; The product of n numbers, in a checkpointed loop.
define internal fastcc float @product(ptr %x, i32 signext %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %before = phi float [ 1.0, %entry ], [ %after, %loop ]
  call void @ebb_checkpoint_binomial(i32 2)
  %at = getelementptr float, ptr %x, i32 %i
  %factor = load float, ptr %at
  %after = fmul float %before, %factor
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret float %after
}

; (a, b, c) becomes (a c, b b, s a).
define void @through_sret(ptr noalias sret(%triple) %out, ptr byval(%triple) align 8 %in, double %s) {
  %whole = load %triple, ptr %in
  %a = extractvalue %triple %whole, 0
  %b = extractvalue %triple %whole, 1
  %c = extractvalue %triple %whole, 2
  %ac = fmul double %a, %c
  %bb = fmul float %b, %b
  %sa = fmul double %s, %a
  %second = getelementptr %triple, ptr %out, i32 0, i32 1
  %third = getelementptr %triple, ptr %out, i32 0, i32 2
  store double %ac, ptr %out
  store float %bb, ptr %second
  store double %sa, ptr %third
  ret void
}

; (x x, x x x), in registers.
define { double, double } @pair(double %x) {
  %square = fmul double %x, %x
  %cube = fmul double %square, %x
  %first = insertvalue { double, double } poison, double %square, 0
  %both = insertvalue { double, double } %first, double %cube, 1
  ret { double, double } %both
}
