; What the planner does about the branches within a loop.
; RUN: env EBB_PRINT_PLANS=on %ebb %s 2>&1 | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

@n = global i64 0
@v = global ptr null
@mask = global ptr null

; What small branches choose is computed again from the copy of the array. The store keeps LLVM
; from making a selection of the branch.
; CHECK-LABEL: plan of gates.clone
; CHECK: counted loop gates.versioned
; CHECK-NEXT: read from copy %d.versioned
; CHECK-NEXT: plan of
define double @gates(ptr %u) {
entry:
  %n = load i64, ptr @n
  %v = load ptr, ptr @v
  br label %gates
gates:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %sum = phi double [ 0.0, %entry ], [ %added, %join ]
  %at = getelementptr inbounds double, ptr %u, i64 %i
  %d = load double, ptr %at
  %above = fcmp ogt double %d, 1.0
  br i1 %above, label %shrink, label %join
shrink:
  %square = fmul double %d, %d
  %plus = fadd double %square, 3.0
  %shrunk = fmul double %plus, 0.25
  %to = getelementptr inbounds double, ptr %v, i64 %i
  store double %shrunk, ptr %to
  br label %join
join:
  %limited = phi double [ %shrunk, %shrink ], [ %d, %gates ]
  %term = fmul double %limited, %limited
  %added = fadd double %sum, %term
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %gates, label %done
done:
  ret double %added
}

; Only the iterations that get to the sine have room for its cosine, and the others have no adjoint
; for their distance.
; CHECK-LABEL: plan of pairs.clone
; CHECK: counted loop pairs.versioned, sparse arms: 1, scalar primal{{$}}
; CHECK-NEXT: tape {{.*}} @llvm.cos
; CHECK-NEXT: tape {{.*}} @llvm.cos
; CHECK-NEXT: read from copy %other.versioned
; CHECK-NEXT: skip what is left with no adjoints
define double @pairs(ptr %u) {
entry:
  %n = load i64, ptr @n
  %first = load double, ptr %u
  br label %pairs
pairs:
  %i = phi i64 [ 1, %entry ], [ %next, %join ]
  %sum = phi double [ 0.0, %entry ], [ %total, %join ]
  %at = getelementptr inbounds double, ptr %u, i64 %i
  %other = load double, ptr %at
  %d = fsub double %other, %first
  %distance = fmul double %d, %d
  %near = fcmp olt double %distance, 1.0
  br i1 %near, label %interact, label %join
interact:
  %inner = call double @llvm.sin.f64(double %distance)
  %force = call double @llvm.sin.f64(double %inner)
  %added = fadd double %sum, %force
  br label %join
join:
  %total = phi double [ %added, %interact ], [ %sum, %pairs ]
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %pairs, label %done
done:
  ret double %total
}

; Three conditions on what the loop overwrites share one byte.
; CHECK-LABEL: plan of flags.clone
; CHECK: counted loop flags
; CHECK-NEXT: tape {{.*}} = or i8
; CHECK-NOT: tape
define double @flags(ptr %u) {
entry:
  %n = load i64, ptr @n
  br label %flags
flags:
  %i = phi i64 [ 0, %entry ], [ %next, %flags ]
  %state = load double, ptr %u
  %low = fcmp olt double %state, 1.0
  %raised = fadd double %state, %state
  %a = select i1 %low, double %raised, double %state
  %high = fcmp ogt double %a, 2.0
  %lowered = fmul double %a, 0.25
  %b = select i1 %high, double %lowered, double %a
  %middle = fcmp ogt double %b, 1.5
  %negated = fmul double %b, -0.5
  %c = select i1 %middle, double %negated, double %b
  store volatile double %c, ptr %u
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %flags, label %done
done:
  ret double %c
}

; A mask of integers may keep the loads within their array. So they stay under it, and their chain
; adds nothing where none of them has run.
; CHECK-LABEL: plan of masked.entry
; The counter is advanced in each arm, as GVN leaves it.
; CHECK: counted loop masked.versioned, in order, parallel, guarded chain of 2{{$}}
define double @masked(ptr %u) {
entry:
  %n = load i64, ptr @n
  %v = load ptr, ptr @v
  %mask = load ptr, ptr @mask
  br label %masked
masked:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %wet.at = getelementptr inbounds i8, ptr %mask, i64 %i
  %wet = load i8, ptr %wet.at
  %is.wet = icmp ne i8 %wet, 0
  br i1 %is.wet, label %cell, label %dry
dry:
  %passed = add nuw nsw i64 %i, 1
  br label %join
cell:
  %east.index = add nuw nsw i64 %i, 1
  %here.at = getelementptr inbounds double, ptr %u, i64 %i
  %east.at = getelementptr inbounds double, ptr %u, i64 %east.index
  %here = load double, ptr %here.at
  %east = load double, ptr %east.at
  %flux = fmul double %here, %east
  %to = getelementptr inbounds double, ptr %v, i64 %i
  store double %flux, ptr %to
  br label %join
join:
  %next = phi i64 [ %passed, %dry ], [ %east.index, %cell ]
  %more = icmp slt i64 %next, %n
  br i1 %more, label %masked, label %done
done:
  ret double 0.0
}

declare double @ebb_gradient(ptr, ptr, ptr, i64)

; The last request is reported first.
define void @request(ptr %context, ptr %variables) {
  call double @ebb_gradient(ptr @masked, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @flags, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @pairs, ptr %context, ptr %variables, i64 1)
  call double @ebb_gradient(ptr @gates, ptr %context, ptr %variables, i64 1)
  ret void
}
