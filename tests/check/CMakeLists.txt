# Each case asserts what the check returns, and its test what it prints.
function(expect case verdict)
  ebb_add_run(${case} PROGRAM verdicts ARGS ${case} ${ARGN}
    PRINTS "^ebb: Taylor test[^:]*: dot-product test: [^:]*: verdict: ${verdict}[^:]*as expected\n$")
endfunction()

ebb_add_program(verdicts MPI SOURCES verdicts.cpp)
expect(smooth "the derivatives are right. The remainder shrinks with the square")
expect(single "the derivatives are right")
expect(single-inside "the derivatives are right")
expect(state "the derivatives are right")
expect(linear "the derivatives are right. The gradient predicts the change")
expect(nearly "the derivatives are nearly exact")
expect(ring "the derivatives are right" RANKS 3)
expect(ring-wrong-on-one "the gradient is WRONG" RANKS 3)
expect(hidden "the gradient is WRONG")
expect(lopsided "a derivative is WRONG, for the two modes disagree")
expect(singular "a derivative is NOT FINITE")
expect(overflowing "undecided, for the value of f is not finite")
expect(drifting "undecided, for two calls of f")
expect(copied "undecided, for f does not change")
expect(cancelling "undecided")
expect(rough "undecided, for the remainder shows no steady order")

ebb_add_run(null-function PROGRAM verdicts ARGS null-function MESSAGE "ebb_check: the function")
ebb_add_run(null-values PROGRAM verdicts ARGS null-values
  MESSAGE "ebb_check: the values of variable 0 are a null pointer")
