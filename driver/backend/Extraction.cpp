//===- Extraction.cpp - Moving partitions out of the module ---------------===//

#include "driver/backend/Extraction.h"

#include "core/support/LLVMVersions.h"
#include "driver/backend/Names.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace ebb {

static constexpr StringLiteral PartitionFlag = "ebb.partition";
/// In bytes. The optimiser sees the contents of a constant up to this size.
static constexpr uint64_t LargestShownConstant = 16 << 10;

bool isPartition(const Module &M) { return M.getModuleFlag(PartitionFlag) != nullptr; }

static void makeHiddenIfLocal(GlobalValue &Symbol, const GlobalValue &Original,
                              GlobalValue::LinkageTypes Linkage) {
  bool WasLocal = Original.hasLocalLinkage();
  Symbol.setLinkage(Linkage);
  if (WasLocal)
    Symbol.setVisibility(GlobalValue::HiddenVisibility);
}

/// The linkage of a definition that other modules rely on.
static GlobalValue::LinkageTypes exportedLinkageOf(const GlobalValue &Original) {
  if (Original.hasLinkOnceLinkage())
    return GlobalValue::getWeakLinkage(Original.hasLinkOnceODRLinkage());
  return Original.hasLocalLinkage() ? GlobalValue::ExternalLinkage : Original.getLinkage();
}

static void setLists(DICompileUnit &Unit, const DICompileUnit *From) {
  Unit.replaceEnumTypes(From ? From->getEnumTypes() : nullptr);
  Unit.replaceRetainedTypes(From ? From->getRetainedTypes().get() : nullptr);
  Unit.replaceGlobalVariables(From ? From->getGlobalVariables() : nullptr);
  Unit.replaceImportedEntities(From ? From->getImportedEntities() : nullptr);
  Unit.replaceMacros(From ? From->getMacros() : nullptr);
}

class Extractor::PartitionBuilder final : ValueMaterializer {
public:
  PartitionBuilder(Extractor &From, Module &Into) : From(From), Into(Into) {}

  void build(const Partition &Wanted) {
    for (Function *F : concat<Function *const>(Wanted.Roots, Wanted.Helpers, Wanted.Copies))
      VMap[F] = Function::Create(F->getFunctionType(), F->getLinkage(), F->getName(), Into);
    for (Function *Root : Wanted.Roots)
      makeHiddenIfLocal(From.Plan.Copied.contains(Root) ? copyBody(*Root) : moveBody(*Root), *Root,
                        exportedLinkageOf(*Root));
    for (Function *Helper : Wanted.Helpers)
      moveBody(*Helper);
    for (Function *Copied : Wanted.Copies)
      if (Function &Copy = copyBody(*Copied); !From.Plan.Private.contains(Copied))
        makeHiddenIfLocal(Copy, *Copied, GlobalValue::AvailableExternallyLinkage);
    if (NamedMDNode *Flags = From.M.getModuleFlagsMetadata())
      for (MDNode *Flag : Flags->operands())
        Into.getOrInsertModuleFlagsMetadata()->addOperand(
            MapMetadata(Flag, VMap, RF_None, nullptr, this));
    Into.addModuleFlag(Module::Error, PartitionFlag, 1);
    while (!Shown.empty()) {
      GlobalVariable *Original = Shown.pop_back_val();
      cast<GlobalVariable>(VMap[Original])
          ->setInitializer(MapValue(Original->getInitializer(), VMap, RF_None, nullptr, this));
    }
    for (DICompileUnit *Unit : make_first_range(From.Units))
      if (std::optional<Metadata *> Copy = VMap.getMappedMD(Unit))
        Into.getOrInsertNamedMetadata("llvm.dbg.cu")->addOperand(cast<MDNode>(*Copy));
  }

private:
  Function &copyBody(Function &Original) {
    auto &Copy = *cast<Function>(VMap[&Original]);
    for (auto [Old, New] : zip(Original.args(), Copy.args()))
      VMap[&Old] = &New;
    SmallVector<ReturnInst *> Returns;
    CloneFunctionInto(&Copy, &Original, VMap, CloneFunctionChangeType::ClonedModule, Returns, "",
                      nullptr, nullptr, this);
    return Copy;
  }

  /// Several times faster than a copy. The original keeps its linkage until finish().
  Function &moveBody(Function &Original) {
    auto &Moved = *cast<Function>(VMap[&Original]);
    Moved.copyAttributesFrom(&Original);
    Moved.copyMetadata(&Original, /*Offset=*/0);
    Moved.stealArgumentListFrom(Original);
    Moved.splice(Moved.end(), &Original);
    RemapFunction(Moved, VMap, RF_IgnoreMissingLocals, nullptr, this);
    return Moved;
  }

  Value *materialize(Value *V) override {
    auto *Original = dyn_cast<GlobalValue>(V);
    if (!Original)
      return nullptr;
    From.Exported.insert(Original);
    GlobalValue &Symbol = declare(*Original, From.exportedNameOf(*Original));
    Symbol.setVisibility(Original->hasLocalLinkage() ? GlobalValue::HiddenVisibility
                                                     : Original->getVisibility());
    Symbol.setDSOLocal(Original->isDSOLocal());
    Symbol.setUnnamedAddr(Original->getUnnamedAddr());
    Symbol.setThreadLocalMode(Original->getThreadLocalMode());
    return &Symbol;
  }

  GlobalValue &declare(GlobalValue &Original, StringRef Name) {
    GlobalValue::LinkageTypes Linkage =
        Original.hasExternalWeakLinkage() ? Original.getLinkage() : GlobalValue::ExternalLinkage;
    if (auto *Signature = dyn_cast<FunctionType>(Original.getValueType())) {
      Function *Declared = Function::Create(Signature, Linkage, Name, Into);
      if (auto *F = dyn_cast_or_null<Function>(Original.getAliaseeObject()))
        Declared->setCallingConv(F->getCallingConv());
      if (auto *F = dyn_cast<Function>(&Original))
        Declared->setAttributes(F->getAttributes());
      return *Declared;
    }
    auto *Declared =
        new GlobalVariable(Into, Original.getValueType(), /*isConstant=*/false, Linkage, nullptr,
                           Name, nullptr, GlobalValue::NotThreadLocal, Original.getAddressSpace());
    if (auto *Variable = dyn_cast<GlobalVariable>(&Original)) {
      Declared->copyAttributesFrom(Variable);
      Declared->setConstant(Variable->isConstant());
      if (isShown(*Variable)) {
        Declared->setLinkage(GlobalValue::AvailableExternallyLinkage);
        Shown.push_back(Variable);
      }
    }
    return *Declared;
  }

  bool isShown(const GlobalVariable &Variable) const {
    return Variable.isConstant() && Variable.hasDefinitiveInitializer() &&
           !From.Plan.Tied.contains(&Variable) &&
           Into.getDataLayout().getTypeAllocSize(Variable.getValueType()) <= LargestShownConstant;
  }

  Extractor &From;
  Module &Into;
  ValueToValueMapTy VMap;
  /// The constants whose contents have yet to be copied.
  SmallVector<GlobalVariable *> Shown;
};

Extractor::Extractor(Module &M, const Partitioning &Plan)
    : M(M), Plan(Plan), KeepName(findUsedSymbols(M)) {
  if (NamedMDNode *All = M.getNamedMetadata("llvm.dbg.cu"))
    for (MDNode *Each : All->operands()) {
      auto *Unit = cast<DICompileUnit>(Each);
      Units.emplace_back(Unit, Unit->clone());
      setLists(*Unit, nullptr);
    }
}

std::string Extractor::exportedNameOf(GlobalValue &Symbol) const {
  bool HasAlias = Symbol.hasLocalLinkage() && KeepName.contains(&Symbol);
  return (Symbol.getName() + (HasAlias ? LocalSuffix : "")).str();
}

std::string Extractor::extract(const Partition &Wanted) {
  Module Part("ebb", M.getContext());
  adoptDebugFormat(Part, M);
  Part.setDataLayout(M.getDataLayout());
  Part.setTargetTriple(M.getTargetTriple());
  PartitionBuilder(*this, Part).build(Wanted);
  // LLVM numbers the names of types through the whole program.
  for (StructType *Each : Part.getIdentifiedStructTypes())
    Each->setName("");
  std::string Bitcode;
  raw_string_ostream Out(Bitcode);
  WriteBitcodeToFile(Part, Out);
  return Bitcode;
}

void Extractor::finish() {
  for (auto &[Unit, Whole] : Units)
    setLists(*Unit, Whole.get());
  for (GlobalValue *Symbol : Exported) {
    GlobalValue *Visible = Symbol;
    if (std::string Name = exportedNameOf(*Symbol); Name != Symbol->getName())
      Visible = GlobalAlias::create(Name, Symbol);
    Visible->setThreadLocalMode(Symbol->getThreadLocalMode());
    makeHiddenIfLocal(*Visible, *Symbol, exportedLinkageOf(*Symbol));
  }
  for (const Partition &Each : Plan.Partitions)
    for (Function *Moved : concat<Function *const>(Each.Roots, Each.Helpers)) {
      makeHiddenIfLocal(*Moved, *Moved, GlobalValue::ExternalLinkage);
      Moved->deleteBody();
      Moved->setComdat(nullptr);
    }
}

} // namespace ebb
