// A front spreads through a ring of 64 cells: u' = u + 0.2 laplacian(u) + rate * tanh(u) * (1 - u).

func.func private @advance(%rate: memref<64xf64>, %now: memref<64xf64>, %next: memref<64xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c63 = arith.constant 63 : index
  %c64 = arith.constant 64 : index
  %one = arith.constant 1.0 : f64
  %keep = arith.constant 0.6 : f64
  %share = arith.constant 0.2 : f64
  scf.parallel (%i) = (%c0) to (%c64) step (%c1) {
    %before = arith.addi %i, %c63 : index
    %after = arith.addi %i, %c1 : index
    %l = arith.remui %before, %c64 : index
    %r = arith.remui %after, %c64 : index
    %left = memref.load %now[%l] : memref<64xf64>
    %right = memref.load %now[%r] : memref<64xf64>
    %u = memref.load %now[%i] : memref<64xf64>
    %k = memref.load %rate[%i] : memref<64xf64>

    %around = arith.addf %left, %right : f64
    %kept = arith.mulf %keep, %u : f64
    %spread = math.fma %share, %around, %kept : f64
    %seed = math.tanh %u : f64
    %room = arith.subf %one, %u : f64
    %growth = arith.mulf %seed, %room : f64
    %new = math.fma %k, %growth, %spread : f64
    memref.store %new, %next[%i] : memref<64xf64>
  }
  return
}

// The sum of the squares of u, 200 steps after the start.
func.func @front(%rate: memref<64xf64>, %start: memref<64xf64>) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %steps = arith.constant 200 : index
  %zero = arith.constant 0.0 : f64
  %a = memref.alloc() : memref<64xf64>
  %b = memref.alloc() : memref<64xf64>
  memref.copy %start, %a : memref<64xf64> to memref<64xf64>

  %last, %spare = scf.for %step = %c0 to %steps step %c1 iter_args(%now = %a, %next = %b)
      -> (memref<64xf64>, memref<64xf64>) {
    func.call @advance(%rate, %now, %next) : (memref<64xf64>, memref<64xf64>, memref<64xf64>) -> ()
    scf.yield %next, %now : memref<64xf64>, memref<64xf64>
  } {ebb.checkpoint = #ebb.checkpoint<binomial 8>}

  %sum = scf.parallel (%i) = (%c0) to (%c64) step (%c1) init (%zero) -> f64 {
    %u = memref.load %last[%i] : memref<64xf64>
    %square = arith.mulf %u, %u : f64
    scf.reduce(%square : f64) {
    ^bb0(%x: f64, %y: f64):
      %both = arith.addf %x, %y : f64
      scf.reduce.return %both : f64
    }
  }
  memref.dealloc %a : memref<64xf64>
  memref.dealloc %b : memref<64xf64>
  return %sum : f64
}

// The same, and its gradient by the rates, which is added to %slopes.
func.func @front_gradient(%rate: memref<64xf64>, %start: memref<64xf64>, %slopes: memref<64xf64>)
    -> f64 {
  %value = ebb.gradient @front(input %rate, %slopes : memref<64xf64>,
                               const %start : memref<64xf64>) -> f64
  return %value : f64
}
