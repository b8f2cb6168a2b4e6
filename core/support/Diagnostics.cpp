//===- Diagnostics.cpp - Messages for the user ----------------------------===//

#include "core/support/Diagnostics.h"

#include "core/support/Runtime.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Verifier.h"

using namespace llvm;

namespace ebb {
namespace {

/// A call-site attribute, since the optimiser drops metadata that it does not know.
constexpr StringLiteral PlaceAttribute = "ebb-place";

class Diagnostic : public DiagnosticInfo {
public:
  Diagnostic(DiagnosticSeverity Severity, const Twine &Message)
      : DiagnosticInfo(kind(), Severity), Text(Message.str()) {}
  void print(DiagnosticPrinter &Out) const override { Out << "ebb: " << Text; }

private:
  static int kind() {
    static const int Kind = getNextAvailablePluginDiagnosticKind();
    return Kind;
  }
  std::string Text;
};

} // namespace

std::string displayName(const Function &F) {
  StringRef Name = F.getName();
  // Clones, outlined regions and renamed statics all have a suffix that starts with a dot.
  if (!Name.starts_with("llvm."))
    Name = Name.take_front(Name.find('.', 1));
  // flang writes the scopes and then P and the procedure, with only its own letters in upper case.
  if (Name.starts_with("_Q") && Name.contains('P'))
    return Name.rsplit('P').second.str();
  return demangle(Name);
}

std::string describePlace(const DILocation &Line) {
  return ("in '" + Line.getScope()->getSubprogram()->getName() + "' at " + Line.getFilename() +
          ":" + Twine(Line.getLine()))
      .str();
}

std::string describePlace(const Instruction &I) {
  if (const DILocation *Line = I.getDebugLoc(); Line && Line->getLine())
    return describePlace(*Line);
  if (const auto *Call = dyn_cast<CallBase>(&I); Call && Call->hasFnAttr(PlaceAttribute))
    return Call->getFnAttr(PlaceAttribute).getValueAsString().str();
  return "in '" + displayName(*I.getFunction()) + "'";
}

void rememberPlaces(Function &F) {
  Attribute Place = Attribute::get(F.getContext(), PlaceAttribute, "in '" + displayName(F) + "'");
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I); Call && !isa<IntrinsicInst>(Call))
      if (!Call->hasFnAttr(PlaceAttribute))
        Call->addFnAttr(Place);
}

void copyPlace(const CallBase &From, CallBase &To) {
  if (From.hasFnAttr(PlaceAttribute))
    To.addFnAttr(From.getFnAttr(PlaceAttribute));
}

void reportError(LLVMContext &Context, const Twine &Message) {
  Context.diagnose(Diagnostic(DS_Error, Message));
}

void reportError(const Instruction &Cause, const Twine &Message) {
  reportError(Cause.getContext(), describePlace(Cause) + ": " + Message);
}

void reportWarning(const Instruction &Cause, const Twine &Message) {
  Cause.getContext().diagnose(Diagnostic(DS_Warning, describePlace(Cause) + ": " + Message));
}

void emitStop(Instruction &Before, const Twine &Message) {
  IRBuilder<> B(&Before);
  std::string Text = (describePlace(Before) + ": " + Message).str();
  emitRuntimeCall(B, RuntimeFunction::stop_, {B.CreateGlobalString(Text)});
}

void failInternally(const Function &F, const Twine &What) {
  errs() << "ebb: internal error in '" << displayName(F) << "' (" << F.getName() << "): " << What
         << "\nebb: please report this. Building with EBB_ANALYSES=off may get round it.\n";
  std::exit(1);
}

void verifyOrFail(const Function &F) {
  std::string Faults;
  raw_string_ostream Out(Faults);
  if (verifyFunction(F, &Out))
    failInternally(F, Faults);
}

} // namespace ebb
