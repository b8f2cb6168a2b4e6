; A derivative takes the long way at a special value only if that gives the same values.
; RUN: env EBB_DEBUG=long-ways %ebb %s 2>&1 | FileCheck %s --implicit-check-not=proven
; RUN: env EBB_DEBUG=long-ways,long-ways=1 %ebb %s 2>&1 | FileCheck %s --check-prefix=SKIPPED

target triple = "x86_64-unknown-linux-gnu"

@x = global double 0.0
@y = global double 0.0

; At a = 0, y += a * x changes nothing.
; CHECK: long-ways: proven in 'scaled'
; SKIPPED: long-ways: not proven in 'scaled'
define double @scaled(ptr %p) {
entry:
  %a = load double, ptr %p
  %zero = fcmp oeq double %a, 0.0
  br i1 %zero, label %done, label %long
long:
  %x = load double, ptr @x
  %y = load double, ptr @y
  %product = fmul double %a, %x
  %sum = fadd double %y, %product
  store double %sum, ptr @y
  br label %done
done:
  ret double 0.0
}

; At a = 0, y += x does.
; CHECK: long-ways: not proven in 'flagged'
define double @flagged(ptr %p) {
entry:
  %a = load double, ptr %p
  %zero = fcmp oeq double %a, 0.0
  br i1 %zero, label %done, label %long
long:
  %x = load double, ptr @x
  %y = load double, ptr @y
  %sum = fadd double %y, %x
  store double %sum, ptr @y
  br label %done
done:
  ret double 0.0
}

; Only GVN shows that the long way reads the tested number again.
; CHECK: long-ways: proven in 'reread'
define double @reread(ptr %p) {
entry:
  %resets = load volatile i1, ptr @x
  br i1 %resets, label %reset, label %keep
reset:
  %new = load double, ptr @x
  store double %new, ptr %p
  br label %test
keep:
  %old = load double, ptr %p
  br label %test
test:
  %a = phi double [ %new, %reset ], [ %old, %keep ]
  %zero = fcmp oeq double %a, 0.0
  br i1 %zero, label %done, label %long
long:
  %again = load double, ptr %p
  %y = load double, ptr @y
  %sum = fadd double %y, %again
  store double %sum, ptr @y
  br label %done
done:
  ret double 0.0
}

declare double @ebb_gradient(ptr, ptr, ptr, i64)

; The last request is reported first.
define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @reread, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @flagged, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @scaled, ptr %context, ptr %variables, i64 1)
  ret void
}
