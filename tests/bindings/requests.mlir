// Requests on functions of several dialects. requests.c has the answers.

// The sum of k x[i]^3, in affine.
func.func private @cubes(%k: f32, %x: memref<?xf64>, %n: index) -> f64 {
  %zero = arith.constant 0.0 : f64
  %three = arith.constant 3.0 : f64
  %wide = arith.extf %k : f32 to f64
  %total = affine.for %i = 0 to %n iter_args(%sum = %zero) -> f64 {
    %v = affine.load %x[%i] : memref<?xf64>
    %cube = math.powf %v, %three : f64
    %next = math.fma %wide, %cube, %sum : f64
    affine.yield %next : f64
  }
  return %total : f64
}

// Returns the derivative by k plus 1000 times a slope along dx, which by then is the gradient.
func.func @by_affine(%fixed: memref<4xf64>, %slopes: memref<4xf64>) -> f64 attributes {llvm.bareptr} {
  %x = memref.cast %fixed : memref<4xf64> to memref<?xf64>
  %dx = memref.cast %slopes : memref<4xf64> to memref<?xf64>
  %k = arith.constant 2.0 : f32
  %none = arith.constant 0.0 : f32
  %n = arith.constant 4 : index
  %thousand = arith.constant 1000.0 : f64
  %value, %dk = ebb.gradient @cubes(input %k : f32, input %x, %dx : memref<?xf64>,
                                    const %n : index) -> f64, f32
  %again, %slope = ebb.directional @cubes(input %k, %none : f32, input %x, %dx : memref<?xf64>,
                                          const %n : index) -> f64, f64
  %wide = arith.extf %dk : f32 to f64
  %both = math.fma %thousand, %slope, %wide : f64
  return %both : f64
}

// exp(A A), by elements, with its first column replaced by that of A. This is linalg on tensors.
func.func private @squared(%a: tensor<2x2xf64>) -> tensor<2x2xf64> {
  %zero = arith.constant 0.0 : f64
  %empty = tensor.empty() : tensor<2x2xf64>
  %zeros = linalg.fill ins(%zero : f64) outs(%empty : tensor<2x2xf64>) -> tensor<2x2xf64>
  %aa = linalg.matmul ins(%a, %a : tensor<2x2xf64>, tensor<2x2xf64>)
                      outs(%zeros : tensor<2x2xf64>) -> tensor<2x2xf64>
  %grown = linalg.exp ins(%aa : tensor<2x2xf64>) outs(%aa : tensor<2x2xf64>) -> tensor<2x2xf64>
  %column = tensor.extract_slice %a[0, 0] [2, 1] [1, 1] : tensor<2x2xf64> to tensor<2xf64>
  %all = tensor.insert_slice %column into %grown[0, 0] [2, 1] [1, 1]
      : tensor<2xf64> into tensor<2x2xf64>
  return %all : tensor<2x2xf64>
}

func.func @pull_back(%a: memref<2x2xf64>, %da: memref<2x2xf64>, %y: memref<2x2xf64>,
                     %dy: memref<2x2xf64>) attributes {llvm.bareptr} {
  ebb.gradient @squared(input %a, %da : memref<2x2xf64>, output %y, %dy : memref<2x2xf64>)
  return
}

func.func @push_forward(%a: memref<2x2xf64>, %da: memref<2x2xf64>, %y: memref<2x2xf64>,
                        %dy: memref<2x2xf64>) attributes {llvm.bareptr} {
  ebb.directional @squared(input %a, %da : memref<2x2xf64>, output %y, %dy : memref<2x2xf64>)
  return
}

func.func private @step(%u: memref<2000xf64>, %rate: f64) {
  %small = arith.constant 1.0e-4 : f64
  %h = arith.mulf %small, %rate : f64
  affine.for %i = 0 to 2000 {
    %v = affine.load %u[%i] : memref<2000xf64>
    %push = math.cos %v : f64
    %next = math.fma %h, %push, %v : f64
    affine.store %next, %u[%i] : memref<2000xf64>
  }
  return
}

// 10,000 steps: with no schedule, or with the first, second or third.
func.func private @evolve(%u: memref<2000xf64>, %rate: f64, %schedule: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %steps = arith.constant 10000 : index
  scf.index_switch %schedule
  case 1 {
    scf.for %t = %c0 to %steps step %c1 {
      func.call @step(%u, %rate) : (memref<2000xf64>, f64) -> ()
    } {ebb.checkpoint = #ebb.checkpoint<binomial 30>}
    scf.yield
  }
  case 2 {
    affine.for %t = 0 to 10000 {
      func.call @step(%u, %rate) : (memref<2000xf64>, f64) -> ()
    } {ebb.checkpoint = #ebb.checkpoint<periodic 100>}
    scf.yield
  }
  case 3 {
    scf.for %t = %c0 to %steps step %c1 {
      func.call @step(%u, %rate) : (memref<2000xf64>, f64) -> ()
    } {ebb.checkpoint = #ebb.checkpoint<within 4000000>}
    scf.yield
  }
  default {
    scf.for %t = %c0 to %steps step %c1 {
      func.call @step(%u, %rate) : (memref<2000xf64>, f64) -> ()
    }
  }
  %first = memref.load %u[%c1] : memref<2000xf64>
  return %first : f64
}

func.func @by_rate(%u: memref<2000xf64>, %schedule: index) -> f64 attributes {llvm.bareptr} {
  %rate = arith.constant 1.0 : f64
  %value, %slope = ebb.gradient @evolve(const %u : memref<2000xf64>, input %rate : f64,
                                        const %schedule : index) -> f64, f64
  return %slope : f64
}
