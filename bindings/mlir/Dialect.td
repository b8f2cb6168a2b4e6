//===- Dialect.td - Requests and checkpoints in MLIR -------*- tablegen -*-===//

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"

def Ebb_Dialect : Dialect {
  let name = "ebb";
  let cppNamespace = "::mlir::ebb";
  let summary = "Derivatives of functions, and checkpoints of loops";
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
}

def Ebb_Activity : I32EnumAttr<"Activity", "an argument's part in a request", [
    I32EnumAttrCase<"Const", 0, "const">,
    I32EnumAttrCase<"Input", 1, "input">,
    I32EnumAttrCase<"Output", 2, "output">]> {
  let cppNamespace = Ebb_Dialect.cppNamespace;
}

def Ebb_Schedule : I32EnumAttr<"Schedule", "a schedule of checkpoints", [
    I32EnumAttrCase<"Binomial", 0, "binomial">,
    I32EnumAttrCase<"Periodic", 1, "periodic">,
    I32EnumAttrCase<"Within", 2, "within">]> {
  let cppNamespace = Ebb_Dialect.cppNamespace;
  let genSpecializedAttr = 0;
}

def Ebb_CheckpointAttr : AttrDef<Ebb_Dialect, "Checkpoint"> {
  let mnemonic = "checkpoint";
  let summary = "How a loop is checkpointed: by snapshots, by a period, or within so many bytes";
  let parameters = (ins EnumParameter<Ebb_Schedule>:$schedule, "int64_t":$count);
  let assemblyFormat = "`<` $schedule $count `>`";
  let genVerifyDecl = 1;
}

class Ebb_RequestOp<string mnemonic>
    : Op<Ebb_Dialect, mnemonic,
         [AttrSizedOperandSegments, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  // The derivatives follow the order of the arguments that have one.
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$arguments,
                       Variadic<AnyType>:$derivatives,
                       TypedArrayAttrBase<Ebb_Activity, "activities">:$activities);
  let results = (outs Variadic<AnyTypeOf<[F32, F64]>>:$results);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def Ebb_GradientOp : Ebb_RequestOp<"gradient"> {
  let summary = "Calls a function, and gives its gradient";
  let description = [{
    ```mlir
    %value, %dk = ebb.gradient @f(input %k : f64, input %x, %dx : memref<?xf64>,
                                  const %n : index) -> f64, f64
    ```

    The results are the function's number, and then its derivative by each input that is a number.
    The derivative by a memref is added to its partner. The partner of an output holds weights.
  }];
}

def Ebb_DirectionalOp : Ebb_RequestOp<"directional"> {
  let summary = "Calls a function, and gives its derivative in one direction";
  let description = [{
    ```mlir
    %value, %slope = ebb.directional @f(input %k, %dk : f64, input %x, %dx : memref<?xf64>,
                                        const %n : index) -> f64, f64
    ```

    The partner of an input is its direction, and that of an output gets its tangent.
  }];
}
