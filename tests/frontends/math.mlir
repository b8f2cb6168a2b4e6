// One function of two reals for each operation of the math dialect that math.c tests.

func.func @mlir_sinh(%x: f64, %y: f64) -> f64 {
  %z = math.sinh %x : f64
  return %z : f64
}

func.func @mlir_cosh(%x: f64, %y: f64) -> f64 {
  %z = math.cosh %x : f64
  return %z : f64
}

func.func @mlir_tanh(%x: f64, %y: f64) -> f64 {
  %z = math.tanh %x : f64
  return %z : f64
}

func.func @mlir_tan(%x: f64, %y: f64) -> f64 {
  %z = math.tan %x : f64
  return %z : f64
}

func.func @mlir_asinh(%x: f64, %y: f64) -> f64 {
  %z = math.asinh %x : f64
  return %z : f64
}

func.func @mlir_acosh(%x: f64, %y: f64) -> f64 {
  %z = math.acosh %x : f64
  return %z : f64
}

func.func @mlir_atanh(%x: f64, %y: f64) -> f64 {
  %z = math.atanh %x : f64
  return %z : f64
}

func.func @mlir_fma(%x: f64, %y: f64) -> f64 {
  %z = math.fma %x, %y, %x : f64
  return %z : f64
}

func.func @mlir_ceil(%x: f64, %y: f64) -> f64 {
  %z = math.ceil %x : f64
  return %z : f64
}

func.func @mlir_powf(%x: f64, %y: f64) -> f64 {
  %z = math.powf %x, %y : f64
  return %z : f64
}

func.func @mlir_exp2(%x: f64, %y: f64) -> f64 {
  %z = math.exp2 %x : f64
  return %z : f64
}

func.func @mlir_round(%x: f64, %y: f64) -> f64 {
  %z = math.round %x : f64
  return %z : f64
}

func.func @mlir_roundeven(%x: f64, %y: f64) -> f64 {
  %z = math.roundeven %x : f64
  return %z : f64
}

func.func @mlir_rsqrt(%x: f64, %y: f64) -> f64 {
  %z = math.rsqrt %x : f64
  return %z : f64
}

func.func @mlir_fpowi(%x: f64, %y: f64) -> f64 {
  %n = arith.constant -3 : i32
  %z = math.fpowi %x, %n : f64, i32
  return %z : f64
}

func.func @mlir_ctlz(%x: f64, %y: f64) -> f64 {
  %n = arith.fptosi %y : f64 to i32
  %zeros = math.ctlz %n : i32
  %factor = arith.sitofp %zeros : i32 to f64
  %z = arith.mulf %factor, %x : f64
  return %z : f64
}

func.func @mlir_clamp(%x: f64, %y: f64) -> f64 {
  %low = arith.constant -1.0 : f64
  %raised = arith.maximumf %x, %low : f64
  %z = arith.minimumf %raised, %y : f64
  return %z : f64
}
