// The life of objects: allocation, default initialization, finalization and deallocation.
#include "fortran/stand_ins/support.h"

#include <cstdlib>

namespace ebb::fortran {

// A statement that cannot be carried out goes to flang's own function, which reports it.
extern "C" {
int ORIGINAL(AllocatableAllocate)(Descriptor &, bool, const Descriptor *, const char *, int);
int ORIGINAL(AllocatableDeallocate)(Descriptor &, bool, const Descriptor *, const char *, int);
int ORIGINAL(PointerAllocate)(Descriptor &, bool, const Descriptor *, const char *, int);
int ORIGINAL(PointerDeallocate)(Descriptor &, bool, const Descriptor *, const char *, int);
int ORIGINAL(MoveAlloc)(Descriptor &, Descriptor &, const DerivedType *, bool, const Descriptor *,
                        const char *, int);
bool ebb_original_ValidatePointerPayload(const Descriptor &);
}

namespace {

/// Visits each allocated allocatable component, and each component that is itself an object.
template <class OnAllocation, class OnObject>
void forEachPart(const Descriptor &objects, OnAllocation onAllocation, OnObject onObject) {
  const DerivedType *type = objects.derivedType();
  if (!type || type->noDestruction || !objects.base)
    return;
  for (Index number = 0, size = objects.size(); number < size; ++number)
    for (const Component &component : type->components) {
      char *object = objects.element(number);
      if (component.isNestedObject()) {
        LocalDescriptor nested;
        component.describe(nested, object);
        onObject(nested, type->hasParent && &component == type->components.begin());
      } else if (component.genre == Component::Genre::Allocatable &&
                 component.descriptorIn(object).base) {
        onAllocation(component.descriptorIn(object));
      }
    }
}

void initializeObject(char *object, const DerivedType &type) {
  for (const Component &component : type.components) {
    if (component.initialValue && component.genre != Component::Genre::Allocatable) {
      __builtin_memcpy(object + component.offset, component.initialValue, component.storageBytes());
    } else if (component.genre != Component::Genre::Data) {
      component.describe(component.descriptorIn(object), object);
    } else if (component.isNestedObject()) {
      LocalDescriptor nested;
      component.describe(nested, object);
      initialize(nested);
    }
  }
  for (const ProcedurePointerComponent &component : type.procedurePointers)
    as<void *>(object + component.offset) = component.initialValue;
}

void callFinal(const SpecialBinding &binding, const Descriptor &objects) {
  reinterpret_cast<void (*)(void *)>(binding.procedure)(binding.argument(0, objects));
}

void callFinalSubroutine(const Descriptor &objects, const DerivedType &type) {
  const SpecialBinding *whole = type.special(SpecialBinding::ScalarFinal + objects.rank);
  if (!whole)
    whole = type.special(SpecialBinding::AssumedRankFinal);
  LocalDescriptor argument(objects);
  argument.attribute = Attribute::Pointer;
  if (whole) {
    const bool needsCopy = whole->contiguousArguments & 1 && !objects.isContiguous();
    if (needsCopy) {
      allocate(argument);
      moveElements(argument, objects);
    }
    callFinal(*whole, argument);
    if (needsCopy) {
      moveElements(objects, argument);
      std::free(argument.base);
    }
  } else if (const SpecialBinding *elemental = type.special(SpecialBinding::ElementalFinal)) {
    argument.rank = 0;
    argument.setDerivedType(&type);
    for (Index number = 0, size = objects.size(); number < size; ++number) {
      argument.base = objects.element(number);
      callFinal(*elemental, argument);
    }
  }
}

void destroy(Descriptor &array) {
  finalize(array);
  deallocate(array);
}

void copyFromSource(const Descriptor &array, const Descriptor &source) {
  copyValues(array, source);
  unshareComponents(array);
}

void resetDynamicType(Descriptor &array, const DerivedType *declared) {
  if (!array.hasAddendum)
    return;
  array.setDerivedType(declared);
  array.type = declared ? TypeCode::Derived : TypeCode::Unknown;
}

} // namespace

[[gnu::noinline]] void initialize(const Descriptor &objects) {
  const DerivedType *type = objects.derivedType();
  if (!type || type->noInitialization || !objects.base)
    return;
  for (Index number = 0, size = objects.size(); number < size; ++number)
    initializeObject(objects.element(number), *type);
}

/// In the language's order: the type's own subroutine, then its components, then its parent.
[[gnu::noinline]] void finalize(const Descriptor &objects) {
  const DerivedType *type = objects.derivedType();
  if (!type || type->noFinalization || !objects.base)
    return;
  callFinalSubroutine(objects, *type);
  forEachPart(objects, finalize, [](const Descriptor &nested, bool isParent) {
    if (!isParent)
      finalize(nested);
  });
  if (type->hasParent) {
    LocalDescriptor parents(objects);
    parents.setDerivedType(type->components.begin()->derivedType());
    parents.elementBytes = parents.derivedType()->bytes;
    finalize(parents);
  }
}

[[gnu::noinline]] void deallocateComponents(const Descriptor &objects) {
  forEachPart(objects, deallocate,
              [](const Descriptor &nested, bool) { deallocateComponents(nested); });
}

[[gnu::noinline]] void unshareComponents(const Descriptor &objects) {
  forEachPart(
      objects, [](Descriptor &shared) { clone(shared, LocalDescriptor(shared)); },
      [](const Descriptor &nested, bool) { unshareComponents(nested); });
}

void deallocate(Descriptor &array) {
  if (array.hasAddendum)
    deallocateComponents(array);
  std::free(array.base);
  array.base = nullptr;
}

#define STATUS_PARAMETERS bool hasStat, const Descriptor *message, const char *file, int line
#define STATUS_ARGUMENTS hasStat, message, file, line

extern "C" {

void STAND_IN(Initialize)(const Descriptor &objects, const char *, int) { initialize(objects); }
void STAND_IN(Finalize)(const Descriptor &objects, const char *, int) { finalize(objects); }
void STAND_IN(DestroyWithoutFinalization)(const Descriptor &objects) {
  deallocateComponents(objects);
}
void STAND_IN(Destroy)(const Descriptor &objects) {
  finalize(objects);
  deallocateComponents(objects);
}

int STAND_IN(AllocatableAllocate)(Descriptor &array, STATUS_PARAMETERS) {
  if (array.base || !tryAllocate(array))
    return ORIGINAL(AllocatableAllocate)(array, STATUS_ARGUMENTS);
  initialize(array);
  return 0;
}

int STAND_IN(AllocatableDeallocate)(Descriptor &array, STATUS_PARAMETERS) {
  if (!array.base)
    return ORIGINAL(AllocatableDeallocate)(array, STATUS_ARGUMENTS);
  destroy(array);
  return 0;
}

void STAND_IN(AllocatableDeallocateNoFinal)(Descriptor &array, const char *, int) {
  deallocate(array);
}

/// flang knows a pointer's allocation by the word that follows it: the complement of its address.
int STAND_IN(PointerAllocate)(Descriptor &array, STATUS_PARAMETERS) {
  const Index bytes = array.size() * array.elementBytes, padding = -bytes & (sizeof(uintptr_t) - 1);
  if (!tryAllocate(array, padding + sizeof(uintptr_t)))
    return ORIGINAL(PointerAllocate)(array, STATUS_ARGUMENTS);
  as<uintptr_t>(array.base + bytes + padding) = ~reinterpret_cast<uintptr_t>(array.base);
  initialize(array);
  return 0;
}

int STAND_IN(PointerDeallocate)(Descriptor &array, STATUS_PARAMETERS) {
  if (!array.base || !ebb_original_ValidatePointerPayload(array))
    return ORIGINAL(PointerDeallocate)(array, STATUS_ARGUMENTS);
  destroy(array);
  return 0;
}

#define DEFINE_VARIANTS(Kind)                                                                      \
  int STAND_IN(Kind##AllocateSource)(Descriptor & array, const Descriptor &source,                 \
                                     STATUS_PARAMETERS) {                                          \
    const int status = STAND_IN(Kind##Allocate)(array, STATUS_ARGUMENTS);                          \
    if (status == 0)                                                                               \
      copyFromSource(array, source);                                                               \
    return status;                                                                                 \
  }                                                                                                \
  int STAND_IN(Kind##DeallocatePolymorphic)(Descriptor & array, const DerivedType *declared,       \
                                            STATUS_PARAMETERS) {                                   \
    const int status = STAND_IN(Kind##Deallocate)(array, STATUS_ARGUMENTS);                        \
    if (status == 0)                                                                               \
      resetDynamicType(array, declared);                                                           \
    return status;                                                                                 \
  }
DEFINE_VARIANTS(Allocatable)
DEFINE_VARIANTS(Pointer)

int STAND_IN(MoveAlloc)(Descriptor &to, Descriptor &from, const DerivedType *declared,
                        STATUS_PARAMETERS) {
  if (from.base && from.base == to.base)
    return ORIGINAL(MoveAlloc)(to, from, declared, STATUS_ARGUMENTS);
  if (to.base)
    destroy(to);
  if (!from.base)
    return 0;
  to.copyFrom(from);
  from.base = nullptr;
  if (declared)
    resetDynamicType(from, declared);
  return 0;
}
}

} // namespace ebb::fortran
