// The Fortran entry points. MPI's own call its PMPI_ functions directly, so these take their place:
// each converts its arguments by their kinds and calls the C entry point. Only Fortran programs
// link this file.
#include "mpi/runtime/interface.h"
#include "mpi/runtime/kinds.h"
#include "mpi/runtime/numbers.h"

// Fortran's special arguments are variables in common blocks, and are known by their addresses.
extern "C" {
#ifdef MPICH
extern MPI_Fint mpipriv1_[], mpipriv2_[], mpifcmb5_[], mpifcmb9_[];
#else
extern MPI_Fint mpi_fortran_bottom_[], mpi_fortran_in_place_[], mpi_fortran_status_ignore_[],
    mpi_fortran_statuses_ignore_[], mpi_fortran_unweighted_[], mpi_fortran_weights_empty_[];
#endif
void mpi_init_(MPI_Fint *code);
void mpi_init_thread_(MPI_Fint *required, MPI_Fint *provided, MPI_Fint *code);
void mpi_op_create_(MPI_User_function *function, MPI_Fint *commutes, MPI_Fint *op, MPI_Fint *code);
}

namespace ebb::runtime::mpi::kinds {
namespace {

/// What C has for an address from Fortran, which may be that of a special argument.
void *translate(void *address) {
#ifdef MPICH
  void *const inFortran[] = {mpipriv1_, mpipriv1_ + 1, mpipriv1_ + 2,
                             mpipriv2_, mpifcmb5_,     mpifcmb9_};
#else
  void *const inFortran[] = {mpi_fortran_bottom_,        mpi_fortran_in_place_,
                             mpi_fortran_status_ignore_, mpi_fortran_statuses_ignore_,
                             mpi_fortran_unweighted_,    mpi_fortran_weights_empty_};
#endif
  void *const inC[] = {MPI_BOTTOM,          MPI_IN_PLACE,   MPI_STATUS_IGNORE,
                       MPI_STATUSES_IGNORE, MPI_UNWEIGHTED, MPI_WEIGHTS_EMPTY};
  const auto *found = std::ranges::find(inFortran, address);
  return found == std::end(inFortran) ? address : inC[found - inFortran];
}

/// One argument of a call.
struct Place {
  void *const *all;
  size_t position;
  /// If the argument is a string.
  size_t textLength;

  template <class T = MPI_Fint> T *as() const { return static_cast<T *>(all[position]); }
  MPI_Fint integerAt(size_t other) const { return *static_cast<MPI_Fint *>(all[other]); }
};

/// Holds the C form of an argument in `value` during a call, and then hands back what was written.
/// Integers, and statuses in both supported libraries, are the same in both languages.
template <class Kind> struct From {
  From(Place place) : value(static_cast<typename Kind::C>(translate(place.as<void>()))) {}
  typename Kind::C value;
};

template <class T> struct From<Value<T>> {
  From(Place place) : value(consult(place.as<T>())) {}
  T value;
};

template <class Handle>
  requires requires { Handle::fromFortran; }
struct From<Handle> {
  From(Place place) : value(Handle::fromFortran(consult(place.as()))) {}
  typename Handle::C value;
};

template <> struct From<Text> {
  From(Place place) : text(place.as<char>(), place.textLength) {
    text.erase(text.find_last_not_of(' ') + 1);
    value = text.erase(0, text.find_first_not_of(' ')).c_str();
  }
  std::string text;
  const char *value;
};

/// A call that finds no text leaves the program's alone.
template <> struct From<OutText> {
  From(Place place) : string(place.as<char>(), place.textLength) { std::ranges::fill(text, '?'); }
  ~From() {
    size_t length = strnlen(text, sizeof text);
    if (length == sizeof text)
      return;
    willWrite(string.data(), string.size());
    std::ranges::fill(string, ' ');
    std::copy_n(text, std::min(length, string.size()), string.begin());
  }
  std::span<char> string;
  char text[OutText::Room], *value = text;
};

template <> struct From<TextRoom> {
  From(Place place) : place(place.as()), room(consult(this->place)) { room += room > 0; }
  ~From() { deliver<MPI_Fint>(place, room - (room > 0)); }
  MPI_Fint *place;
  int room, *value = &room;
};

template <> struct From<OutAddress> {
  From(Place) {}
  void *dropped = nullptr, **value = &dropped;
};

template <class Handle> struct From<Out<Handle>> {
  From(Place place) : place(place.as()) {}
  ~From() { deliver(place, Handle::toFortran(handle)); }
  MPI_Fint *place;
  typename Handle::C handle = Handle::null(), *value = &handle;
};

template <class Handle> struct From<InOut<Handle>> : From<Out<Handle>> {
  From(Place place) : From<Out<Handle>>(place) { this->handle = Handle::fromFortran(*place.as()); }
};

/// The C handles are written as if they were the program's, so their memory is never freed.
template <> struct From<RequestArray> {
  From(Place place) : handles(place.as(), std::max(0, place.integerAt(0))) {
    static thread_local std::span<MPI_Request> room;
    if (room.size() < handles.size())
      room = {new MPI_Request[2 * handles.size()], 2 * handles.size()};
    std::ranges::transform(handles, value = room.data(), Request::fromFortran);
  }
  ~From() {
    willWrite(handles.data(), handles.size_bytes());
    std::transform(value, value + handles.size(), handles.begin(), Request::toFortran);
  }
  std::span<MPI_Fint> handles;
  MPI_Request *value;
};

struct FromTypes {
  FromTypes(Place place, size_t count) : types(count + 1), value(types.data()) {
    std::ranges::transform(consult(place.as(), count), value, Type::fromFortran);
  }
  std::vector<MPI_Datatype> types;
  MPI_Datatype *value;
};

template <> struct From<TypeArray> : FromTypes {
  From(Place place) : FromTypes(place, std::max(0, place.integerAt(0))) {}
};

Shadow &shadowOfTypedCollective(Place place) {
  constexpr size_t Communicator = 8;
  Guard guard;
  return *session().channel(Comm::fromFortran(place.integerAt(Communicator))).shadow;
}

template <size_t Buffer> struct From<PeerTypes<Buffer>> : FromTypes {
  From(Place place) : FromTypes(place, count(place)) {}
  static size_t count(Place place) {
    return translate(place.all[Buffer]) == MPI_IN_PLACE ? 0 : shadowOfTypedCollective(place).peers;
  }
};

template <size_t Buffer> struct From<NeighbourTypes<Buffer>> : FromTypes {
  From(Place place) : FromTypes(place, degree(shadowOfTypedCollective(place))) {}
  static size_t degree(Shadow &shadow) {
    return (Buffer ? shadow.sources : shadow.destinations).size();
  }
};

template <> struct From<Index> {
  From(Place place) : value(place.as()) {}
  ~From() { *value += *value != MPI_UNDEFINED; }
  int *value;
};

template <size_t Length> struct From<Indices<Length>> {
  From(Place place) : place(place), value(place.as()) {}
  ~From() {
    for (int i = 0; i < place.integerAt(Length); ++i)
      ++value[i];
  }
  Place place;
  int *value;
};

template <class... Kinds, class Function>
int callFromFortran(Function function, std::array<void *, sizeof...(Kinds)> all,
                    std::array<size_t, 2> textLengths) {
  constexpr bool IsText[] = {(std::is_same_v<Kinds, Text> || std::is_same_v<Kinds, OutText>)...};
  auto lengthAt = [&](size_t i) {
    return IsText[i] ? textLengths[std::count(IsText, IsText + i, true)] : 0;
  };
  return [&]<size_t... I>(std::index_sequence<I...>) {
    return function(From<Kinds>({all.data(), I, lengthAt(I)}).value...);
  }(std::index_sequence_for<Kinds...>());
}

} // namespace

// The lengths of strings follow the code. Those that a call does not have are never used.
#define EBB_POINTER(Kind, name) void *name
#define EBB_BIND(Name, ...)                                                                        \
  extern "C" void __ebb_fortran_MPI_##Name(EBB_EACH(EBB_POINTER, x, __VA_ARGS__), MPI_Fint *code,  \
                                           size_t first, size_t second) {                          \
    report(code, callFromFortran<__VA_ARGS__>(                                                     \
                     __ebb_MPI_##Name, {EBB_EACH(EBB_NAME, x, __VA_ARGS__)}, {first, second}));    \
  }
#define EBB_PARAMETER(Kind, name) Kind::C
#define EBB_DECLARE_AND_BIND(Name, ...)                                                            \
  extern "C" int __ebb_MPI_##Name(EBB_EACH(EBB_PARAMETER, x, __VA_ARGS__));                        \
  EBB_BIND(Name, __VA_ARGS__)

#define EBB_PROTOCOL(Name, ...) __VA_OPT__(EBB_BIND(Name, __VA_ARGS__))
#define EBB_QUERY EBB_DECLARE_AND_BIND
#define EBB_ONCE EBB_DECLARE_AND_BIND
#define EBB_FREE EBB_DECLARE_AND_BIND
#include "mpi/runtime/functions.def"

extern "C" {

void __ebb_fortran_MPI_Init(MPI_Fint *code) {
  mpi_init_(code);
  Shadow::adopt(MPI_COMM_WORLD);
}

void __ebb_fortran_MPI_Init_thread(MPI_Fint *required, MPI_Fint *provided, MPI_Fint *code) {
  mpi_init_thread_(required, provided, code);
  Shadow::adopt(MPI_COMM_WORLD);
}

void __ebb_fortran_MPI_Finalize(MPI_Fint *code) { report(code, __ebb_MPI_Finalize()); }

double __ebb_fortran_MPI_Wtime() { return __ebb_MPI_Wtime(); }

/// The library must know that the function is Fortran's, to give it a Fortran handle.
void __ebb_fortran_MPI_Op_create(MPI_User_function *function, MPI_Fint *commutes, MPI_Fint *op,
                                 MPI_Fint *code) {
  auto create = [](MPI_User_function *function, int commutes, MPI_Op *made) -> int {
    MPI_Fint handle, result;
    mpi_op_create_(function, &commutes, &handle, &result);
    *made = MPI_Op_f2c(handle);
    return result;
  };
  MPI_Op made;
  report(code, createOperator(function, *commutes, &made, /*fortran=*/true, create));
  deliver(op, MPI_Op_c2f(made));
}
}

} // namespace ebb::runtime::mpi::kinds
