//===- StandIns.h - Source for functions that have none -------------------===//
//
// A stand-in is a C or C++ definition, under the library function's own name, that is
// differentiated in its place. `ebb_add_stand_ins` (cmake/StandIns.cmake) compiles a set of them
// and embeds the bitcode in the plugin. A program gets internal copies of those that it reaches, so
// code outside a request still calls the library.
//
// What a stand-in calls and the set does not define is the program's function of that name, and
// needs source or a rule like any other.
//
// LLVM's IRMover does not serve here. It consumes its source and never links to an internal copy,
// so two imports would not share a helper or a static variable. It also walks the whole program,
// and replaces declarations that the engine holds.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_LIBRARIES_PASS_STANDINS_H
#define EBB_LIBRARIES_PASS_STANDINS_H

#include "llvm/IR/Module.h"

namespace ebb {

/// The name that a function had in its set. It is empty for the program's own.
llvm::StringRef nameOfStandIn(const llvm::Function &F);

/// One set of stand-ins. It must not outlive the context of the programs that it serves.
class StandIns {
public:
  /// The tag keeps the names of the copies apart from those of other sets.
  StandIns(llvm::StringRef Bitcode, llvm::StringRef Tag) : Bitcode(Bitcode), Tag(Tag) {}

  /// The program's copy of the function of this name, or null if the set has none.
  llvm::Function *import(llvm::Module &Program, llvm::StringRef Name);

  /// The answer to CallHandler::standIn: the same, if the types agree too.
  llvm::Function *standInFor(llvm::Function &Declaration);

private:
  llvm::Function *find(llvm::Module &Program, llvm::StringRef Name);

  llvm::StringRef Bitcode, Tag;
  /// Read on first use, and each body only when it is imported.
  std::unique_ptr<llvm::Module> Source;
};

} // namespace ebb

#endif
