//===- Plugin.cpp - The dialect and its pass, for mlir-opt ----------------===//

#include "bindings/mlir/Dialect.h"
#include "bindings/mlir/Lowering.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "llvm/Support/CommandLine.h"

using namespace mlir;

/// mlir-opt has made the flags of its passes before it loads a plugin. So this flag stands for that
/// of a pass which runs any pipeline, and takes its place in the order.
static void addFlag() {
  namespace cl = llvm::cl;
  static constexpr StringLiteral Runner = "composite-fixed-point-pass";
  cl::Option *Passes = cl::getRegisteredOptions().lookup(Runner);
  if (!Passes || cl::getRegisteredOptions().contains(ebb::LoweringName))
    return;
  static cl::opt<bool> Flag(StringRef(ebb::LoweringName),
                            cl::desc("Turn the dialect ebb into calls of ebb"));
  Flag.setCallback(
      [=](bool) { Passes->addOccurrence(Flag.getPosition(), Runner, "pipeline=lower-ebb"); });
}

static void addPass() {
  registerPass(ebb::createLoweringPass);
  addFlag();
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "ebb", EBB_VERSION, [](DialectRegistry *Registry) {
            Registry->insert<ebb::EbbDialect>();
            addPass();
          }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "ebb", EBB_VERSION, addPass};
}
