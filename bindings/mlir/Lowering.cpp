//===- Lowering.cpp - From the dialect to calls of <ebb/ebb.h> ------------===//

#include "bindings/mlir/Lowering.h"

#include "bindings/mlir/Dialect.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace mlir::ebb {
namespace {

/// As in <ebb/ebb.h>, whose namespace would hide this one.
constexpr int InputRole = 1, OutputRole = 3;

class Builder : public ImplicitLocOpBuilder {
public:
  Builder(Operation *Before, SymbolTable &Symbols)
      : ImplicitLocOpBuilder(Before->getLoc(), Before), Symbols(Symbols) {}

  Type pointer() { return LLVM::LLVMPointerType::get(getContext()); }
  Value integer(int64_t Number, unsigned Bits = 64) {
    return create<LLVM::ConstantOp>(getIntegerType(Bits), Number);
  }

  /// Adds a private function to the module. It gets another name if this one is taken.
  func::FuncOp declare(const Twine &Name, TypeRange Arguments, TypeRange Results) {
    auto F = func::FuncOp::create(getLoc(), Name.str(), getFunctionType(Arguments, Results));
    F.setPrivate();
    Symbols.insert(F);
    return F;
  }

  func::CallOp callRuntime(StringRef Name, ValueRange Arguments, TypeRange Results = {}) {
    if (!Symbols.lookup(Name))
      declare(Name, Arguments.getTypes(), Results);
    return create<func::CallOp>(Name, Results, Arguments);
  }

  /// The later conversions to LLVM's dialect cancel these.
  Value reinterpret(Value V, Type To) {
    return V.getType() == To ? V : create<UnrealizedConversionCastOp>(To, V).getResult(0);
  }

  Value convertReal(Value V, Type To) {
    if (V.getType() == To)
      return V;
    return To.isF64() ? Value(create<LLVM::FPExtOp>(To, V)) : create<LLVM::FPTruncOp>(To, V);
  }

  Value spill(Value V) {
    Value Place = create<LLVM::AllocaOp>(pointer(), V.getType(), integer(1));
    create<LLVM::StoreOp>(V, Place);
    return Place;
  }

  Value aggregate(Type Of, ValueRange Fields) {
    Value All = create<LLVM::UndefOp>(Of);
    for (auto [Index, Field] : llvm::enumerate(Fields))
      All = create<LLVM::InsertValueOp>(All, Field, static_cast<int64_t>(Index));
    return All;
  }

  Value record(ValueRange Fields) {
    return aggregate(LLVM::LLVMStructType::getLiteral(getContext(), to_vector(Fields.getTypes())),
                     Fields);
  }

  Value fieldOf(Value Record, Type Of, size_t Index) {
    return create<LLVM::GEPOp>(pointer(), Of, Record,
                               ArrayRef<LLVM::GEPArg>{0, static_cast<int32_t>(Index)});
  }

private:
  SymbolTable &Symbols;
};

class RequestLowering {
public:
  RequestLowering(Operation *Op, SymbolTable &Symbols)
      : B(Op, Symbols), Types(Op->getContext()),
        R(isa<GradientOp>(Op) ? Request(cast<GradientOp>(Op)) : Request(cast<DirectionalOp>(Op))),
        Callee(Symbols.lookup<func::FuncOp>(R.Callee.getAttr())) {}

  LogicalResult run() {
    SmallVector<Type> Fields;
    for (const Variable &Each : R.Variables)
      if (!Fields.emplace_back(Types.convertType(Each.Primal.getType())))
        return R.Op->emitError("ebb: LLVM has no type for ")
               << Each.Primal.getType() << ". Convert that argument first";
    Context = LLVM::LLVMStructType::getLiteral(B.getContext(), Fields);
    func::FuncOp Requester = emitRequester(emitObjective());
    B.setInsertionPoint(R.Op);
    R.Op->replaceAllUsesWith(B.create<func::CallOp>(Requester, R.Op->getOperands()));
    R.Op->erase();
    return success();
  }

private:
  Value adapt(Value Given, Type Taken) {
    if (auto Tensor = dyn_cast<RankedTensorType>(Taken))
      return B.create<bufferization::ToTensorOp>(
          adapt(Given, MemRefType::get(Tensor.getShape(), Tensor.getElementType())),
          /*restrict=*/true);
    return Given.getType() == Taken ? Given : B.create<memref::CastOp>(Taken, Given);
  }

  void deliver(Value Result, Value Place) {
    if (auto Tensor = dyn_cast<RankedTensorType>(Result.getType()))
      B.create<bufferization::MaterializeInDestinationOp>(
          Type(), Result, adapt(Place, MemRefType::get(Tensor.getShape(), Tensor.getElementType())),
          /*restrict=*/true, /*writable=*/true);
    else
      B.create<memref::CopyOp>(Result, Place);
  }

  func::FuncOp emitObjective() {
    func::FuncOp F = B.declare(Callee.getName() + ".objective", B.pointer(), B.getF64Type());
    B.setInsertionPointToStart(F.addEntryBlock());
    SmallVector<Value> Given, Arguments;
    for (auto [Index, Each] : llvm::enumerate(R.Variables)) {
      Value Field = B.fieldOf(F.getArgument(0), Context, Index);
      Given.push_back(B.reinterpret(B.create<LLVM::LoadOp>(Context.getBody()[Index], Field),
                                    Each.Primal.getType()));
    }
    for (auto [Each, Taken] : llvm::zip(Given, Callee.getArgumentTypes()))
      Arguments.push_back(adapt(Each, Taken));
    Value Number = B.create<LLVM::ZeroOp>(B.getF64Type());
    size_t Next = Arguments.size();
    for (Value Result : B.create<func::CallOp>(Callee, Arguments).getResults())
      if (isa<FloatType>(Result.getType()))
        Number = B.convertReal(Result, B.getF64Type());
      else
        deliver(Result, Given[Next++]);
    B.create<func::ReturnOp>(Number);
    return F;
  }

  Value lowered(Value V) { return B.reinterpret(V, Types.convertType(V.getType())); }

  /// Where a memref's elements begin, and their number.
  std::pair<Value, Value> extentOf(Value Array) {
    MemRefDescriptor Descriptor(lowered(Array));
    Value Count = B.integer(1);
    for (unsigned Axis = 0; Axis != cast<MemRefType>(Array.getType()).getRank(); ++Axis)
      Count = B.create<LLVM::MulOp>(Count, Descriptor.size(B, B.getLoc(), Axis));
    return {Descriptor.alignedPtr(B, B.getLoc()), Count};
  }

  /// An ebb_var. A number lives in the context, and a gradient's adjoint of it in a new place.
  Value describe(const Variable &V, Value InContext) {
    Type Of = V.Primal.getType();
    Value Values = InContext, Derivatives, Count = B.integer(1);
    if (auto Array = dyn_cast<MemRefType>(Of)) {
      Value Room;
      std::tie(Values, Count) = extentOf(V.Primal);
      std::tie(Derivatives, Room) = extentOf(V.Derivative);
      B.callRuntime("ebb_require_same_size", {Count, Room}, B.getI32Type());
      Of = Array.getElementType();
    } else if (V.Derivative) {
      Derivatives = B.spill(V.Derivative);
    } else {
      Derivatives = ResultPlaces.emplace_back(B.spill(B.create<LLVM::ZeroOp>(Of)));
    }
    return B.record({Values, Derivatives, Count, B.integer(Of.getIntOrFloatBitWidth() / 8, 32),
                     B.integer(V.Role == Activity::Input ? InputRole : OutputRole, 32)});
  }

  func::FuncOp emitRequester(func::FuncOp Objective) {
    func::FuncOp F =
        B.declare(Callee.getName() + ".request", R.Op->getOperandTypes(), R.Op->getResultTypes());
    B.setInsertionPointToStart(F.addEntryBlock());
    SmallVector<Value> Fields, List;
    size_t NextDerivative = R.Variables.size();
    for (auto [Index, Each] : llvm::enumerate(R.Variables)) {
      Fields.push_back(lowered(Each.Primal = F.getArgument(Index)));
      if (Each.Derivative)
        Each.Derivative = F.getArgument(NextDerivative++);
    }
    Value Packed = B.spill(B.aggregate(Context, Fields));
    for (auto [Index, Each] : llvm::enumerate(R.Variables))
      if (Each.Role != Activity::Const)
        List.push_back(describe(Each, B.fieldOf(Packed, Context, Index)));

    SmallVector<Value> Arguments = {
        B.create<func::ConstantOp>(Objective.getFunctionType(), Objective.getName()), Packed,
        B.spill(B.record(List)), B.integer(std::ssize(List))};
    if (!R.IsGradient)
      Arguments.push_back(B.spill(B.create<LLVM::ZeroOp>(B.getF64Type())));
    Value Number =
        B.callRuntime(R.IsGradient ? "ebb_gradient" : "ebb_directional", Arguments, B.getF64Type())
            .getResult(0);
    B.create<func::ReturnOp>(collectResults(Number, R.IsGradient ? nullptr : Arguments.back()));
    return F;
  }

  SmallVector<Value> collectResults(Value Number, Value Slope) {
    SmallVector<Value> Results;
    TypeRange Due = R.Op->getResultTypes();
    if (Due.size() > ResultPlaces.size()) {
      Results.push_back(B.convertReal(Number, Due[0]));
      if (Slope)
        Results.push_back(B.convertReal(B.create<LLVM::LoadOp>(B.getF64Type(), Slope), Due[0]));
    }
    for (Value Place : ResultPlaces)
      Results.push_back(B.create<LLVM::LoadOp>(Due[Results.size()], Place));
    return Results;
  }

  Builder B;
  LLVMTypeConverter Types;
  Request R;
  func::FuncOp Callee;
  LLVM::LLVMStructType Context;
  SmallVector<Value> ResultPlaces;
};

void markLoop(Operation *Loop, SymbolTable &Symbols) {
  auto Wanted = cast<CheckpointAttr>(Loop->removeAttr(CheckpointName));
  Builder B(Loop, Symbols);
  B.setInsertionPointToStart(&Loop->getRegion(0).front());
  B.callRuntime(("ebb_checkpoint_" + stringifySchedule(Wanted.getSchedule())).str(),
                B.integer(Wanted.getCount(), Wanted.getSchedule() == Schedule::Within ? 64 : 32));
}

struct LoweringPass : PassWrapper<LoweringPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LoweringPass)

  StringRef getArgument() const override { return LoweringName; }
  StringRef getDescription() const override { return "Turn the dialect ebb into calls of ebb"; }

  void getDependentDialects(DialectRegistry &Registry) const override {
    Registry.insert<bufferization::BufferizationDialect, func::FuncDialect, LLVM::LLVMDialect,
                    memref::MemRefDialect>();
  }

  void runOnOperation() override {
    SymbolTableCollection Tables;
    SmallVector<Operation *> Found;
    getOperation().walk([&](Operation *Op) {
      if (isa<GradientOp, DirectionalOp>(Op) || Op->hasAttr(CheckpointName))
        Found.push_back(Op);
    });
    for (Operation *Op : Found) {
      SymbolTable &Symbols = Tables.getSymbolTable(SymbolTable::getNearestSymbolTable(Op));
      if (Op->hasAttr(CheckpointName))
        markLoop(Op, Symbols);
      else if (failed(RequestLowering(Op, Symbols).run()))
        return signalPassFailure();
    }
  }
};

} // namespace

std::unique_ptr<Pass> createLoweringPass() { return std::make_unique<LoweringPass>(); }

} // namespace mlir::ebb
