// How the plugin describes a call that moves bytes or text (libraries/pass/Transfers.cpp).
// The call stays as it is, in a bracket (libraries/runtime/arguments.h) whose routine is a
// Transfer.
#ifndef EBB_LIBRARIES_RUNTIME_FILES_ABI_H
#define EBB_LIBRARIES_RUNTIME_FILES_ABI_H

#include "libraries/runtime/arguments.h"

#include <cstddef>
#include <cstdint>
#include <utility>

namespace ebb::runtime::files {

enum class Verb : char {
  // Bytes leave `data`.
  Write,       ///< So many as the result says, or for a stream `count`.
  WriteString, ///< Up to a null character.
  WriteObject, ///< Those of a std::string.
  WritePadded, ///< `count` of them, in a field that may be wider.
  WriteVector,
  Put,   ///< One, which is passed by value.
  Fill,  ///< Characters that come from no real.
  Copy,  ///< All that the stream buffer `data` has left.
  Drain, ///< All that the handle has left goes to the stream buffer `data`.
  // Bytes arrive in `data`.
  Read,
  ReadLine,
  ReadVector,
  Get,     ///< One, in the result if there is no `data`.
  Peek,    ///< The same, and it stays where it is.
  Extract, ///< A character or a word that follows white space.
  Expose,  ///< The result points to a stream buffer's unread bytes.
  // The two steps of libraries/runtime/standard.h.
  FetchLine,
  FetchWord,
  FetchContents,
  Take,
  // Reals become text.
  Format,     ///< As by printf. `data` is the format, and `count` the room in memory.
  FormatList, ///< The same with a va_list.
  Print,      ///< The real `data`.
  // Text becomes reals.
  Scan,
  Parse, ///< Into `data`, or into the result if there is none.
  // A file or a stream changes as a whole.
  Open,   ///< It may be emptied or cut.
  Create, ///< The result is a new file.
  Flush,
  Close,
  Assign,   ///< A string stream now holds the std::string `data`, or nothing.
  Exchange, ///< Two string streams swap what they hold.
  Lend,     ///< A stream buffer gets the memory from `data` to `count`, an address or a length.
  Run,      ///< Another program starts, which may read any file, and the command `data`.
  Export,   ///< The string `data` becomes the value of an environment variable.
            // Fortran's statements (fortran/runtime/transfers.cpp).
  BeginRead,
  BeginWrite,
  SetRecord,
  SetPosition,
  ReadItem,
  WriteItem,
  EndStatement,
  Rearrange, ///< An intrinsic makes a copy of the characters `data`, with other blanks.
  Adopt      ///< Its result is now in the array `data`.
};

/// What a call's `handle` argument is.
enum class Handle : char {
  None,
  Memory,
  Path,
  PathObject, ///< A std::string.
  Descriptor,
  File,
  StandardInput,
  StandardOutput,
  Stream, ///< A std::istream or std::ostream.
  StreamBuffer,
  InternalArray, ///< A Fortran descriptor of characters.
  FormattedUnit,
  UnformattedUnit
};

/// What `data` is, where the verb leaves that open.
enum class Datum : char {
  Bytes,
  Float,
  Double,
  LongDouble,
  ComplexFloat,
  ComplexDouble,
  ComplexLongDouble,
  Array,
  Namelist
};

/// The size of one real, and of all of a datum's.
inline std::pair<size_t, size_t> sizesOf(Datum datum) {
  switch (datum) {
  case Datum::Float:
    return {sizeof(float), sizeof(float)};
  case Datum::ComplexFloat:
    return {sizeof(float), 2 * sizeof(float)};
  case Datum::ComplexDouble:
    return {sizeof(double), 2 * sizeof(double)};
  case Datum::LongDouble:
    return {sizeof(long double), sizeof(long double)};
  case Datum::ComplexLongDouble:
    return {sizeof(long double), 2 * sizeof(long double)};
  default:
    return {sizeof(double), sizeof(double)};
  }
}

struct Transfer {
  static constexpr signed char Absent = -1;

  Verb verb;
  Handle handleKind;
  /// Positions of arguments. For fread and fwrite, `count` is the size of an element.
  signed char handle = Absent, data = Absent, count = Absent, offset = Absent;
  Datum datum = Datum::Bytes;
  /// Whether the program both prints and parses reals.
  bool followsText = false;
};

/// What identifies the array that a call of HDF5 or NetCDF reads or writes.
enum class Dataset : int { Hdf5, Hdf5Attribute, Hdf5ByName, NetCdf, PnetCdf, Unknown };

} // namespace ebb::runtime::files

extern "C" {
ebb::runtime::BeforeCall __ebb_transfer_before;
ebb::runtime::AfterCall __ebb_transfer_after;

/// Comes before such a call. The identifiers are its first two arguments.
void __ebb_use_dataset(ebb::runtime::files::Dataset kind, int writes, int64_t first, int64_t second,
                       const char *attribute);
}

#endif
