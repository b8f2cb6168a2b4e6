// The Fortran entry points for attributes and error handlers. The library must know which language
// made each of these, so they call its own Fortran functions. Only Fortran programs link this file.
#include "mpi/runtime/attributes.h"
#include "mpi/runtime/session.h"

namespace ebb::runtime::mpi {
namespace {

/// Calls a Fortran function of the library, whose last argument is its code.
template <class Function, class... Arguments>
auto callOf(Function *function, Arguments *...arguments) {
  return [=] {
    MPI_Fint code;
    function(arguments..., &code);
    return code;
  };
}

// A Value is an address, or in MPI-1's functions an INTEGER.

template <class Value>
void copyForFortran(MPI_Fint *object, MPI_Fint *key, Value *extra, Value *value, Value *copy,
                    MPI_Fint *keep, MPI_Fint *code) {
  auto result = AttributeEvent{AttributeEvent::Copy, *key, *object, *extra, *value}.pass();
  *copy = static_cast<Value>(result.value);
  *keep = result.keep;
  *code = result.code;
}

template <class Value>
void eraseForFortran(MPI_Fint *object, MPI_Fint *key, Value *value, Value *extra, MPI_Fint *code) {
  *code = AttributeEvent{AttributeEvent::Erase, *key, *object, *extra, *value}.pass().code;
}

} // namespace

#define EBB_ATTRIBUTES(Kind, Value, Create, create, Set, set, Get, get)                            \
  void mpi_##create##_(decltype(copyForFortran<Value>) *, decltype(eraseForFortran<Value>) *,      \
                       MPI_Fint *, Value *, MPI_Fint *);                                           \
  void __ebb_fortran_MPI_##Create(void *copy, void *erase, MPI_Fint *key, Value *extra,            \
                                  MPI_Fint *code) {                                                \
    auto call =                                                                                    \
        callOf(mpi_##create##_, copyForFortran<Value>, eraseForFortran<Value>, key, extra);        \
    Keyval keyval = {Owner::Kind, /*fortran=*/true, copy, erase};                                  \
    report(code, keyval.enter(key, consult(extra), call));                                         \
  }                                                                                                \
  void mpi_##set##_(MPI_Fint *, MPI_Fint *, Value *, MPI_Fint *);                                  \
  void __ebb_fortran_MPI_##Set(MPI_Fint *object, MPI_Fint *key, Value *value, MPI_Fint *code) {    \
    report(code, callOnce(callOf(mpi_##set##_, object, key, value)));                              \
    noteKept(consult(value));                                                                      \
  }                                                                                                \
  void mpi_##get##_(MPI_Fint *, MPI_Fint *, Value *, MPI_Fint *, MPI_Fint *);                      \
  void __ebb_fortran_MPI_##Get(MPI_Fint *object, MPI_Fint *key, Value *value, MPI_Fint *found,     \
                               MPI_Fint *code) {                                                   \
    report(code, callOnce(callOf(mpi_##get##_, object, key, value, found), value, found));         \
    if (*found)                                                                                    \
      *value = static_cast<Value>(relocate(*value));                                               \
  }

#define EBB_ERROR_HANDLER(Create, create)                                                          \
  void mpi_##create##_(void *, MPI_Fint *, MPI_Fint *);                                            \
  void __ebb_fortran_MPI_##Create(void *function, MPI_Fint *handler, MPI_Fint *code) {             \
    report(code, callOnce(callOf(mpi_##create##_, function, handler), handler));                   \
  }

#define EBB_OBJECT(Kind, kind)                                                                     \
  EBB_ATTRIBUTES(Kind, MPI_Aint, Kind##_create_keyval, kind##_create_keyval, Kind##_set_attr,      \
                 kind##_set_attr, Kind##_get_attr, kind##_get_attr)

extern "C" {
EBB_OBJECT(Comm, comm)
EBB_OBJECT(Type, type)
EBB_OBJECT(Win, win)
EBB_ATTRIBUTES(Comm, MPI_Fint, Keyval_create, keyval_create, Attr_put, attr_put, Attr_get, attr_get)
EBB_ERROR_HANDLER(Comm_create_errhandler, comm_create_errhandler)
EBB_ERROR_HANDLER(File_create_errhandler, file_create_errhandler)
EBB_ERROR_HANDLER(Win_create_errhandler, win_create_errhandler)

void mpi_type_get_contents_(MPI_Fint *, MPI_Fint *, MPI_Fint *, MPI_Fint *, MPI_Fint *, MPI_Aint *,
                            MPI_Fint *, MPI_Fint *);
void __ebb_fortran_MPI_Type_get_contents(MPI_Fint *type, MPI_Fint *integerCount,
                                         MPI_Fint *addressCount, MPI_Fint *typeCount,
                                         MPI_Fint *integers, MPI_Aint *addresses, MPI_Fint *types,
                                         MPI_Fint *code) {
  report(code, callOnce(callOf(mpi_type_get_contents_, type, integerCount, addressCount, typeCount,
                               integers, addresses, types),
                        std::span(integers, consult(integerCount)),
                        std::span(addresses, consult(addressCount)),
                        std::span(types, consult(typeCount))));
}
}

} // namespace ebb::runtime::mpi
