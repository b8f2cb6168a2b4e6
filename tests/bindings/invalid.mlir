// What the parser and the verifiers refuse.

func.func private @f(f64) -> f64
func.func @test(%x: f64) {
  // expected-error @+1 {{put `input`, `output` or `const`}}
  ebb.gradient @f(%x : f64) -> f64, f64
  return
}

// -----

func.func private @f(f64) -> f64
func.func @test(%x: f64) {
  // expected-error @+1 {{give this argument and its derivative}}
  %r:2 = ebb.directional @f(input %x : f64) -> f64, f64
  return
}

// -----

func.func private @f(f64) -> f64
func.func @test(%x: f64) {
  // expected-error @+1 {{nothing to differentiate by}}
  %r = ebb.gradient @f(const %x : f64) -> f64
  return
}

// -----

func.func private @f(f64) -> f64
func.func @test(%n: index) {
  // expected-error @+1 {{only f32 and f64 have derivatives}}
  %r:2 = ebb.gradient @f(input %n : index) -> f64, f64
  return
}

// -----

func.func private @f(f64) -> f64
func.func @test(%m: memref<2xf64>) {
  // expected-error @+1 {{is its own derivative}}
  %r = ebb.gradient @f(input %m, %m : memref<2xf64>) -> f64
  return
}

// -----

func.func private @f(f64) -> f64
func.func @test(%s: memref<2xf64, strided<[3]>>) {
  // expected-error @+1 {{may not be contiguous}}
  %r = ebb.gradient @f(input %s, %s : memref<2xf64, strided<[3]>>) -> f64
  return
}

// -----

func.func @test(%x: f64) {
  // expected-error @+1 {{@g is no func.func}}
  %r:2 = ebb.gradient @g(input %x : f64) -> f64, f64
  return
}

// -----

func.func private @f(f64) -> f64
func.func @test(%x: f64, %n: index) {
  // expected-error @+1 {{needs 1 arguments}}
  %r:2 = ebb.gradient @f(input %x : f64, const %n : index) -> f64, f64
  return
}

// -----

func.func private @f(f64) -> f64
func.func @test(%y: f32) {
  // expected-error @+1 {{but @f has 'f64'}}
  %r:2 = ebb.gradient @f(input %y : f32) -> f64, f32
  return
}

// -----

func.func private @f(f64) -> f64
func.func @test(%x: f64) {
  // expected-error @+1 {{the results must be ('f64', 'f64')}}
  %r = ebb.gradient @f(input %x : f64) -> f64
  return
}

// -----

func.func @test(%n: index) {
  // expected-error @+1 {{takes a number from 1}}
  scf.for %i = %n to %n step %n {} {ebb.checkpoint = #ebb.checkpoint<binomial 0>}
  return
}

// -----

func.func @test(%n: index) {
  // expected-error @+1 {{give a schedule}}
  scf.for %i = %n to %n step %n {} {ebb.checkpoint = 20}
  return
}

// -----

func.func @test(%n: index) {
  // expected-error @+1 {{the dialect's only attribute}}
  scf.for %i = %n to %n step %n {} {ebb.checkpoints = 20}
  return
}

// -----

func.func @test(%x: f64) {
  // expected-error @+1 {{only an scf.for or an affine.for}}
  %r = math.sin %x {ebb.checkpoint = #ebb.checkpoint<periodic 2>} : f64
  return
}
