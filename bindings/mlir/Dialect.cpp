//===- Dialect.cpp - The syntax and the verifiers of the dialect ----------===//

#include "bindings/mlir/Dialect.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <dialect-defs.inc>
#include <enum-defs.inc>
#define GET_ATTRDEF_CLASSES
#include <attrdef-defs.inc>
#define GET_OP_CLASSES
#include <op-defs.inc>

namespace mlir::ebb {
namespace {

bool hasPartner(Activity Role, Type Of, bool IsGradient) {
  return Role != Activity::Const && (!IsGradient || isa<ShapedType>(Of));
}

bool isReal(Type Of) { return Of.isF32() || Of.isF64(); }

template <class Op> ParseResult parseRequest(OpAsmParser &Parser, OperationState &State) {
  auto &Known = State.getOrAddProperties<typename Op::Properties>();
  SmallVector<Attribute> Activities;
  SmallVector<Value> Derivatives;
  auto ParseVariable = [&]() -> ParseResult {
    const SMLoc Place = Parser.getCurrentLocation();
    StringRef Word;
    std::optional<Activity> Role;
    if (Parser.parseOptionalKeyword(&Word) || !(Role = symbolizeActivity(Word)))
      return Parser.emitError(Place, "ebb: put `input`, `output` or `const` before each argument");
    Activities.push_back(ActivityAttr::get(Parser.getContext(), *Role));
    SmallVector<OpAsmParser::UnresolvedOperand, 2> Names;
    Type Of;
    if (Parser.parseOperandList(Names) || Parser.parseColonType(Of))
      return failure();
    const bool Paired = hasPartner(*Role, Of, std::is_same_v<Op, GradientOp>);
    if (Names.size() != 1U + Paired)
      return Parser.emitError(Place, Paired ? "ebb: give this argument and its derivative, as in "
                                              "`%x, %dx`"
                                            : "ebb: give this argument alone, with no derivative");
    return failure(Parser.resolveOperand(Names[0], Of, State.operands) ||
                   (Paired && Parser.resolveOperand(Names[1], Of, Derivatives)));
  };
  if (Parser.parseAttribute(Known.callee) ||
      Parser.parseCommaSeparatedList(OpAsmParser::Delimiter::Paren, ParseVariable) ||
      Parser.parseOptionalAttrDict(State.attributes) ||
      (succeeded(Parser.parseOptionalArrow()) && Parser.parseTypeList(State.types)))
    return failure();
  Known.activities = ArrayAttr::get(Parser.getContext(), Activities);
  Known.operandSegmentSizes = {static_cast<int32_t>(Activities.size()),
                               static_cast<int32_t>(Derivatives.size())};
  State.addOperands(Derivatives);
  return success();
}

void printRequest(const Request &R, OpAsmPrinter &Out) {
  Out << " " << R.Callee << "(";
  llvm::interleaveComma(R.Variables, Out, [&](const Variable &Each) {
    Out << stringifyActivity(Each.Role) << " " << Each.Primal;
    if (Each.Derivative)
      Out << ", " << Each.Derivative;
    Out << " : " << Each.Primal.getType();
  });
  Out << ")";
  Out.printOptionalAttrDict(R.Op->getDiscardableAttrDictionary().getValue());
  if (R.Op->getNumResults())
    Out << " -> " << R.Op->getResultTypes();
}

LogicalResult verifyVariable(const Request &R, size_t Index) {
  const auto &[Role, Primal, Derivative] = R.Variables[Index];
  auto Refuse = [&] { return R.Op->emitError("ebb: argument ") << Index << " "; };
  const Type Of = Primal.getType();
  auto Array = dyn_cast<MemRefType>(Of);
  if (!Array && isa<ShapedType>(Of))
    return Refuse() << "is a " << Of << ". Give a ranked memref, even where the function takes a "
                    << "tensor";
  if (Role == Activity::Const)
    return success();
  if (!isReal(getElementTypeOrSelf(Of)))
    return Refuse() << "is a " << Of << ", but only f32 and f64 have derivatives. Make it `const`";
  if (Role == Activity::Output && !Array)
    return Refuse() << "is a number, which the function cannot change. Give a memref as an output";
  if (Array && !Array.getLayout().isIdentity())
    return Refuse() << "has a layout, and so may not be contiguous. Copy it to a plain memref";
  if (hasPartner(Role, Of, R.IsGradient) && (!Derivative || Derivative.getType() != Of))
    return Refuse() << "needs a derivative of the type " << Of;
  if (Array && Derivative == Primal)
    return Refuse() << "is its own derivative. Give that a memref of its own";
  return success();
}

template <class Op> LogicalResult verifyRequest(Op Given) {
  if (Given.getActivities().size() != Given.getArguments().size())
    return Given.emitError("ebb: give one activity for each argument");
  const Request R(Given);
  if (llvm::none_of(R.Variables, [](const Variable &V) { return V.Role == Activity::Input; }))
    return Given.emitError("ebb: there is nothing to differentiate by. Make an argument `input`");
  for (size_t Index = 0; Index != R.Variables.size(); ++Index)
    if (failed(verifyVariable(R, Index)))
      return failure();
  if (std::cmp_not_equal(
          llvm::count_if(R.Variables, [](const Variable &V) { return V.Derivative; }),
          Given.getDerivatives().size()))
    return Given.emitError("ebb: there are more derivatives than arguments that take one");
  return success();
}

/// A memref stands for a tensor too, so that a request survives bufferisation.
bool fits(Type Given, Type Taken) {
  if (isa<MemRefType>(Given) && isa<MemRefType, RankedTensorType>(Taken))
    return getElementTypeOrSelf(Given) == getElementTypeOrSelf(Taken) &&
           succeeded(verifyCompatibleShape(Given, Taken));
  return Given == Taken;
}

LogicalResult verifyResults(const Request &R, ArrayRef<Type> Numbers) {
  if (Numbers.size() > 1 || !llvm::all_of(Numbers, isReal))
    return R.Op->emitError("ebb: ") << R.Callee << " may return arrays and one f32 or f64. Store "
                                    << "anything else in a memref";
  SmallVector<Type> Due(Numbers);
  if (!R.IsGradient)
    llvm::append_range(Due, Numbers);
  for (const Variable &Each : R.Variables)
    if (Each.Role == Activity::Input && !Each.Derivative)
      Due.push_back(Each.Primal.getType());
  if (!llvm::equal(Due, R.Op->getResultTypes()))
    return R.Op->emitError("ebb: the results must be (")
           << Due << "): the function's number, and "
           << (R.IsGradient ? "its derivative by each input that is a number" : "its slope");
  if (Numbers.empty() &&
      llvm::none_of(R.Variables, [](const Variable &V) { return V.Role == Activity::Output; }))
    return R.Op->emitError("ebb: ") << R.Callee << " returns no number. Make an argument `output`";
  return success();
}

LogicalResult verifyCallee(const Request &R, SymbolTableCollection &Symbols) {
  auto Callee = Symbols.lookupNearestSymbolFrom<func::FuncOp>(R.Op, R.Callee);
  if (!Callee)
    return R.Op->emitError("ebb: ") << R.Callee << " is no func.func of this module";
  SmallVector<Type> Taken(Callee.getArgumentTypes()), Numbers;
  for (Type Result : Callee.getResultTypes())
    (isa<MemRefType, RankedTensorType>(Result) ? Taken : Numbers).push_back(Result);
  if (Taken.size() != R.Variables.size())
    return R.Op->emitError("ebb: ")
           << R.Callee << " needs " << Taken.size() << " arguments, with one for each array that "
           << "it returns, but is given " << R.Variables.size();
  for (auto [Index, Each] : llvm::enumerate(R.Variables)) {
    if (!fits(Each.Primal.getType(), Taken[Index]))
      return R.Op->emitError("ebb: argument ") << Index << " is a " << Each.Primal.getType()
                                               << ", but " << R.Callee << " has " << Taken[Index];
    if (Index >= Callee.getNumArguments()
            ? Each.Role == Activity::Input
            : Each.Role == Activity::Output && isa<TensorType>(Taken[Index]))
      return R.Op->emitError("ebb: argument ")
             << Index << " cannot be an " << stringifyActivity(Each.Role)
             << ": a tensor is only read, and a result only written";
  }
  return verifyResults(R, Numbers);
}

} // namespace

Request::Request(Operation *Op, FlatSymbolRefAttr Callee, ArrayAttr Activities,
                 ValueRange Arguments, ValueRange Derivatives)
    : Op(Op), Callee(Callee), IsGradient(isa<GradientOp>(Op)) {
  for (auto [Role, Primal] : llvm::zip(Activities.getAsValueRange<ActivityAttr>(), Arguments)) {
    Variables.push_back({Role, Primal, {}});
    if (hasPartner(Role, Primal.getType(), IsGradient) && !Derivatives.empty()) {
      Variables.back().Derivative = Derivatives.front();
      Derivatives = Derivatives.drop_front();
    }
  }
}

#define EBB_DEFINE_REQUEST(Op)                                                                     \
  ParseResult Op::parse(OpAsmParser &Parser, OperationState &State) {                              \
    return parseRequest<Op>(Parser, State);                                                        \
  }                                                                                                \
  void Op::print(OpAsmPrinter &Out) { printRequest(Request(*this), Out); }                         \
  LogicalResult Op::verify() { return verifyRequest(*this); }                                      \
  LogicalResult Op::verifySymbolUses(SymbolTableCollection &Symbols) {                             \
    return verifyCallee(Request(*this), Symbols);                                                  \
  }
EBB_DEFINE_REQUEST(GradientOp)
EBB_DEFINE_REQUEST(DirectionalOp)

LogicalResult CheckpointAttr::verify(function_ref<InFlightDiagnostic()> Refuse, Schedule Kind,
                                     int64_t Count) {
  const int64_t Most = Kind == Schedule::Within ? INT64_MAX : INT32_MAX;
  if (Count < 1 || Count > Most)
    return Refuse() << "ebb: `" << stringifySchedule(Kind) << "` takes a number from 1 to " << Most;
  return success();
}

LogicalResult EbbDialect::verifyOperationAttribute(Operation *Op, NamedAttribute Given) {
  if (Given.getName() != CheckpointName)
    return Op->emitError("ebb: the dialect's only attribute is ") << CheckpointName;
  if (!isa<CheckpointAttr>(Given.getValue()))
    return Op->emitError("ebb: give a schedule, as in ebb.checkpoint = #ebb.checkpoint<binomial "
                         "20>. The others are `periodic` and `within`");
  if (!llvm::is_contained({"scf.for", "affine.for"}, Op->getName().getStringRef()))
    return Op->emitError("ebb: only an scf.for or an affine.for can be checkpointed");
  return success();
}

void EbbDialect::initialize() {
  addAttributes<CheckpointAttr>();
  addOperations<GradientOp, DirectionalOp>();
}

} // namespace mlir::ebb
