// The kinds of parameter in functions.def. Each gives its C type and, if MPI writes through it, how
// many bytes. The wrappers that are generated from the table call MPI in the manner of
// their rows.
#ifndef EBB_MPI_RUNTIME_KINDS_H
#define EBB_MPI_RUNTIME_KINDS_H

#include "mpi/runtime/attributes.h"
#include "mpi/runtime/session.h"
#include "runtime/support/error.h"

#include <tuple>

namespace ebb::runtime::mpi::kinds {

/// Each kind is a type of its own, even where their C types are the same.
template <class T> struct Read {
  using C = T;
  template <class Arguments> static size_t written(C, const Arguments &) { return 0; }
};

template <class T> struct Written {
  using C = T *;
  template <class Arguments> static size_t written(C, const Arguments &) { return sizeof(T); }
};

template <class T> struct Value : Read<T> {};
using Int = Value<int>;
using Aint = Value<MPI_Aint>;
using Offset = Value<MPI_Offset>;
using Count = Value<MPI_Count>;

using Ints = Read<const int *>;
using Aints = Read<const MPI_Aint *>;
using Ranges = Read<int (*)[3]>;
using InStatus = Read<MPI_Status *>;
struct Buf : Read<void *> {};
struct ConstBuf : Read<const void *> {};
struct Weights : Read<int *> {};
struct Text : Read<const char *> {};
/// Its length is only known after the call.
struct OutText : Read<char *> {
  static constexpr size_t Room = std::max({MPI_MAX_LIBRARY_VERSION_STRING, MPI_MAX_ERROR_STRING,
                                           MPI_MAX_PROCESSOR_NAME, MPI_MAX_INFO_VAL}) +
                                 1;
};

using OutInt = Written<int>;
using OutAint = Written<MPI_Aint>;
using OutCount = Written<MPI_Count>;
using OutOffset = Written<MPI_Offset>;
using OutPointer = Written<void *>;
/// The room for a text, and then its length. Only C counts the final null.
struct TextRoom : Written<int> {};
/// Fortran does not get it.
struct OutAddress : Written<void *> {};

template <size_t Length> struct OutInts {
  using C = int *;
  template <class Arguments> static size_t written(C, const Arguments &arguments) {
    return std::max(0, std::get<Length>(arguments)) * sizeof(int);
  }
};

template <size_t Length> struct OutWeights : OutInts<Length> {
  template <class Arguments> static size_t written(int *weights, const Arguments &arguments) {
    bool ignored = !weights || weights == MPI_UNWEIGHTED || weights == MPI_WEIGHTS_EMPTY;
    return ignored ? 0 : OutInts<Length>::written(weights, arguments);
  }
};

/// One status or an array of them.
struct Status {
  using C = MPI_Status *;
  template <class Arguments> static size_t written(C status, const Arguments &) {
    return status == MPI_STATUS_IGNORE ? 0 : sizeof *status;
  }
};

#define EBB_HANDLE(Name, Type, Null)                                                               \
  struct Name : Read<Type> {                                                                       \
    static Type null() { return Null; }                                                            \
    static Type fromFortran(MPI_Fint handle) { return MPI_##Name##_f2c(handle); }                  \
    static MPI_Fint toFortran(Type handle) { return MPI_##Name##_c2f(handle); }                    \
  };
EBB_HANDLE(Comm, MPI_Comm, MPI_COMM_NULL)
EBB_HANDLE(Errhandler, MPI_Errhandler, MPI_ERRHANDLER_NULL)
EBB_HANDLE(File, MPI_File, MPI_FILE_NULL)
EBB_HANDLE(Group, MPI_Group, MPI_GROUP_NULL)
EBB_HANDLE(Info, MPI_Info, MPI_INFO_NULL)
EBB_HANDLE(Message, MPI_Message, MPI_MESSAGE_NULL)
EBB_HANDLE(Op, MPI_Op, MPI_OP_NULL)
EBB_HANDLE(Request, MPI_Request, MPI_REQUEST_NULL)
EBB_HANDLE(Type, MPI_Datatype, MPI_DATATYPE_NULL)
EBB_HANDLE(Win, MPI_Win, MPI_WIN_NULL)
#undef EBB_HANDLE

template <class Handle> struct Out : Written<typename Handle::C> {
  using Made = Handle;
};
template <class Handle> struct InOut : Written<typename Handle::C> {
  using Of = Handle;
};

/// Arrays as long as the first parameter says.
struct TypeArray : Read<MPI_Datatype *> {};
struct RequestArray : Read<MPI_Request *> {};
/// The types of a `w` collective, for the buffer at a position.
template <size_t Buffer> struct PeerTypes : Read<const MPI_Datatype *> {};
template <size_t Buffer> struct NeighbourTypes : Read<const MPI_Datatype *> {};
/// Positions in an array of requests, which Fortran counts from one.
struct Index : Written<int> {};
template <size_t Length> struct Indices : Read<int *> {};

template <class... Kinds> struct Signature {
  /// A recording remembers the answer, and so needs nothing that was asked about. Only an address
  /// may be another in a replay.
  template <auto Function> static int query(typename Kinds::C... arguments) {
    if (context().replayLog && request().recorded && !Has<Buf>)
      return once<Function>(arguments...);
    forEachResult(willWrite, arguments...);
    return Function(arguments...);
  }

  template <auto Function> static int once(typename Kinds::C... arguments) {
    if constexpr (Has<Aints> || Has<Aint>)
      checkDisplacements(arguments...);
    if constexpr (Has<OutText>)
      return onceWithText<Function>(arguments...);
    forEachResult(willWrite, arguments...);
    int code = callOnce([&] { return Function(arguments...); });
    forEachResult(logOrReplay, arguments...);
    // A replay in Fortran asks the library for the new object's integer.
    (holdIfMade<Kinds>(arguments), ...);
    return code;
  }

  template <auto Function> static int newComm(typename Kinds::C... arguments) {
    int code = once<Function>(arguments...);
    if (code == MPI_SUCCESS && !replaying())
      Shadow::adopt(*std::get<sizeof...(Kinds) - 1>(std::tuple(arguments...)));
    return code;
  }

  template <auto Function, class T> static int free(T *place) {
    using Kind = std::tuple_element_t<0, std::tuple<Kinds...>>::Of;
    auto call = [&] {
      if constexpr (std::is_same_v<Kind, Comm> || std::is_same_v<Kind, Type>)
        if (sweep() != Sweep::None)
          deleteAttributes(std::is_same_v<Kind, Comm> ? Owner::Comm : Owner::Type,
                           Handle(*place).bits);
      return retire(place, Kind::null(), [](T handle) { return Function(&handle); });
    };
    return callOnce(call, place);
  }

private:
  template <class Kind> static constexpr bool Has = (std::is_same_v<Kind, Kinds> || ...);

  template <class Kind> static void holdIfMade(typename Kind::C result) {
    if constexpr (requires { typename Kind::Made; })
      hold(*result);
  }

  /// Only the text's own bytes reach the program, whose array may be shorter than MPI's limit.
  template <auto Function> static int onceWithText(typename Kinds::C... arguments) {
    char text[OutText::Room], *place = nullptr;
    std::ranges::fill(text, '?');
    auto redirect = [&]<class Kind>(std::type_identity<Kind>, auto argument) {
      if constexpr (std::is_same_v<Kind, OutText>) {
        place = argument;
        return static_cast<char *>(text);
      } else {
        return argument;
      }
    };
    std::tuple redirected{redirect(std::type_identity<Kinds>(), arguments)...};
    forEachResult(willWrite, arguments...);
    int code = callOnce([&] { return std::apply(Function, redirected); });
    forEachResult(logOrReplay, arguments...);
    size_t length = strnlen(text, sizeof text);
    size_t bytes = loggedValue(length < sizeof text ? length + 1 : 0);
    logOrReplay(text, bytes);
    willWrite(place, bytes);
    std::copy_n(text, bytes, place);
    return code;
  }

  /// A replay uses the first run's datatype, but its local variables may lie elsewhere.
  static void checkDisplacements(typename Kinds::C... arguments) {
    if (!context().replayLog)
      return;
    uint64_t digest = 0;
    auto add = [&]<class Kind>(std::type_identity<Kind>, auto argument, auto count) {
      if constexpr (std::is_same_v<Kind, Aint>)
        digest = mix(digest, argument);
      if constexpr (std::is_same_v<Kind, Aints>)
        for (MPI_Aint displacement : consult(argument, std::max(0, count)))
          digest = mix(digest, displacement);
    };
    (add(std::type_identity<Kinds>(), arguments, std::get<0>(std::tuple(arguments...))), ...);
    if (loggedValue(digest) != digest)
      fail("a datatype is made from the addresses of local variables, which lie elsewhere in a "
           "replay. Make those variables static, allocate them, or put them in one structure.");
  }

  template <class Visit> static void forEachResult(Visit visit, typename Kinds::C... arguments) {
    std::tuple all(arguments...);
    auto one = [&]<class T>(T argument, size_t bytes) {
      if constexpr (std::is_convertible_v<T, void *>)
        if (bytes)
          visit(argument, bytes);
    };
    (one(arguments, Kinds::written(arguments, all)), ...);
  }
};

} // namespace ebb::runtime::mpi::kinds

/// EBB_EACH(F, p, A, B) is F(A, p), F(B, px): each kind with a name of its own.
#define EBB_EACH(F, name, ...) EBB_RESCAN(EBB_RESCAN(EBB_EACH_ONE(F, name, __VA_ARGS__)))
#define EBB_EACH_ONE(F, name, Kind, ...)                                                           \
  F(Kind, name) __VA_OPT__(, EBB_EACH_LATER EBB_PARENTHESES(F, name##x, __VA_ARGS__))
#define EBB_EACH_LATER() EBB_EACH_ONE
#define EBB_PARENTHESES ()
#define EBB_RESCAN(...)                                                                            \
  EBB_SAME(EBB_SAME(EBB_SAME(EBB_SAME(EBB_SAME(EBB_SAME(EBB_SAME(__VA_ARGS__)))))))
#define EBB_SAME(...) __VA_ARGS__
#define EBB_NAME(Kind, name) name

#endif
