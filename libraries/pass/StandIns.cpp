//===- StandIns.cpp - Source for functions that have none -----------------===//

#include "libraries/pass/StandIns.h"

#include "core/support/LLVMVersions.h"
#include "core/support/Summary.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace ebb {
namespace {

/// Copies a definition, and all the definitions that it refers to, into the program.
class Importer final : public ValueMaterializer {
public:
  Importer(Module &Program, StringRef Tag) : Program(Program), Tag(Tag) {}

  Function *import(Function &Root) {
    auto *Copy = cast<Function>(MapValue(&Root, Map, RF_None, nullptr, this));
    while (!Unfilled.empty())
      fill(*Unfilled.pop_back_val());
    return Copy;
  }

  Value *materialize(Value *V) override {
    auto *Global = dyn_cast<GlobalObject>(V);
    if (!Global)
      return nullptr;
    return Global->isDeclarationForLinker() ? link(*Global) : copy(*Global);
  }

private:
  /// A declaration in the program with the type and the attributes of a global of the set.
  GlobalObject *declareLike(GlobalObject &Global, const Twine &Name) {
    if (auto *F = dyn_cast<Function>(&Global)) {
      Function *Like = Function::Create(F->getFunctionType(), F->ExternalLinkage, Name, Program);
      Like->setAttributes(F->getAttributes());
      return Like;
    }
    auto &Variable = cast<GlobalVariable>(Global);
    auto *Like = new GlobalVariable(Program, Variable.getValueType(), Variable.isConstant(),
                                    Variable.ExternalLinkage, nullptr, Name);
    Like->copyAttributesFrom(&Variable);
    return Like;
  }

  GlobalValue *link(GlobalObject &Declaration) {
    GlobalValue *Existing = Program.getNamedValue(Declaration.getName());
    if (!Existing)
      return declareLike(Declaration, Declaration.getName());
    if (!Existing->hasLocalLinkage() || Existing->getValueType() == Declaration.getValueType())
      return Existing;
    // One of the user's statics happens to have the name.
    Existing->setName(Existing->getName() + ".static");
    return declareLike(Declaration, Declaration.getName());
  }

  GlobalValue *copy(GlobalObject &Definition) {
    std::string Name = (Definition.getName() + ".ebb." + Tag).str();
    if (GlobalValue *Earlier = Program.getNamedValue(Name))
      return Earlier;
    Unfilled.push_back(&Definition);
    return declareLike(Definition, Name);
  }

  void fill(GlobalObject &Definition) {
    auto *Copy = cast<GlobalObject>(Map[&Definition]);
    if (auto *Variable = dyn_cast<GlobalVariable>(&Definition))
      cast<GlobalVariable>(Copy)->setInitializer(
          MapValue(Variable->getInitializer(), Map, RF_None, nullptr, this));
    else
      fillBody(cast<Function>(Definition), cast<Function>(*Copy));
    Copy->setLinkage(GlobalValue::InternalLinkage);
  }

  void fillBody(Function &Definition, Function &Copy) {
    cantFail(Definition.materialize());
    adoptDebugFormat(Definition, Program);
    for (auto [From, To] : zip(Definition.args(), Copy.args()))
      Map[&From] = &To;
    SmallVector<ReturnInst *> Returns;
    CloneFunctionInto(&Copy, &Definition, Map, CloneFunctionChangeType::ClonedModule, Returns, "",
                      nullptr, nullptr, this);
    Copy.addFnAttr(StandInAttribute, Definition.getName());
  }

  Module &Program;
  StringRef Tag;
  ValueToValueMapTy Map;
  SmallVector<GlobalObject *> Unfilled;
};

} // namespace

StringRef nameOfStandIn(const Function &F) {
  return F.getFnAttribute(StandInAttribute).getValueAsString();
}

Function *StandIns::find(Module &Program, StringRef Name) {
  if (!Source)
    Source = cantFail(getLazyBitcodeModule(MemoryBufferRef(Bitcode, Tag), Program.getContext()));
  Function *F = Source->getFunction(Name);
  return F && !F->isDeclarationForLinker() && !F->hasLocalLinkage() ? F : nullptr;
}

Function *StandIns::import(Module &Program, StringRef Name) {
  Function *F = find(Program, Name);
  return F ? Importer(Program, Tag).import(*F) : nullptr;
}

Function *StandIns::standInFor(Function &Declaration) {
  Module &Program = *Declaration.getParent();
  Function *F = find(Program, Declaration.getName());
  if (!F || F->getFunctionType() != Declaration.getFunctionType())
    return nullptr;
  return Importer(Program, Tag).import(*F);
}

} // namespace ebb
