//===- EntryPoints.h - The functions of flang's runtime -------------------===//
//
// Whatever moves or computes a real, or allocates a variable, has a stand-in (stand_ins/). This
// table has the rest: the functions that run as they are, and what they do to the program's memory.
//
//===----------------------------------------------------------------------===//

#ifndef EBB_FORTRAN_PASS_ENTRYPOINTS_H
#define EBB_FORTRAN_PASS_ENTRYPOINTS_H

#include "llvm/ADT/StringRef.h"

#include <array>

namespace ebb::fortran {

/// A variable that a call works on, by the position of its argument.
struct Operand {
  enum Category {
    None,
    Bytes,     ///< `Size` bytes.
    Counted,   ///< As many bytes as the next argument says.
    Real,      ///< A real of `Size` bytes.
    Complex,   ///< Two of them.
    Text,      ///< As many characters as argument `Size` says, of the kind that ends the name.
    Array,     ///< What a descriptor describes.
    Bounds,    ///< The descriptor alone.
    Namelist,  ///< The variables of a group.
    DefinedIo, ///< Whatever the user's procedures in a table write.
  };
  Category Kind = None;
  unsigned Argument = 0, Size = 0;
};

enum class Behaviour {
  /// It has no derivative, and writes at most a temporary.
  Pure,
  /// It changes the descriptor that is its first argument, but not what that describes.
  UpdatesDescriptor,
  /// It allocates a result that holds no real, and describes it in its first argument.
  AllocatesResult,
  /// It talks to the world, so a replay leaves it out.
  Once,
  /// The same, for the ends of an I/O statement. Its outputs are written until the statement ends.
  BeginsStatement,
  EndsStatement,
};

struct EntryPoint {
  Behaviour Kind;
  /// What a call may write if replays leave it out, and otherwise what it reads.
  std::array<Operand, 4> Operands = {};

  bool isRepeated() const {
    return Kind == Behaviour::Pure || Kind == Behaviour::UpdatesDescriptor ||
           Kind == Behaviour::AllocatesResult;
  }
};

inline constexpr llvm::StringLiteral RuntimePrefix = "_FortranA";

/// The row for a symbol, or null.
const EntryPoint *findEntryPoint(llvm::StringRef Symbol);

} // namespace ebb::fortran

#endif
