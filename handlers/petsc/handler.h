/* The handler for PETSc. A vector's numbers, and those of an AIJ matrix, lie in plain arrays, so
 * their derivatives lie in the mirror. Arithmetic on them is written out, for ebb to differentiate.
 * Scatters are linear maps, and solves are equations.
 *
 * The request holds a reference to each object whose numbers it reaches. So PETSc never frees
 * memory that has derivatives, and the functions that destroy objects are passive. */
#ifndef EBB_HANDLERS_PETSC_HANDLER_H
#define EBB_HANDLERS_PETSC_HANDLER_H

#include "handlers/common/sparse.h"

#include <petscdmda.h>
#include <petscsf.h>
#include <petscsnes.h>

#define STAND_IN(f, ...) EBB_STAND_IN(PetscErrorCode, f, __VA_ARGS__)

#define UNWRAP(...) __VA_ARGS__

/* For the handler's own calls, whose failure the program could not deal with. */
#define MUST(call) ((call) ? ebb_stop("PETSc has failed in %s, for a derivative.", #call) : (void)0)

/* What a request keeps for an object. */
struct notes {
  PetscObject object;
  /* Of a vector or a matrix. A matrix is open from its first change to its final assembly. */
  struct entries entries;
  bool open;
  /* Of a matrix. PETSc has filled it from a callback, so its numbers lack their derivatives. */
  bool underived;
  Mat copy;
  double *row;
  PetscSF ghosts;
  int ghost_count, *ghost_columns;
  bool symmetric;
  PetscObjectState state_of_copy, state_of_symmetry;
  /* Of a preconditioner: solvers with it, and with one of their own. */
  KSP sharing, apart;
  Mat matrix_of_apart;
  PetscObjectState state_of_apart;
  bool apart_is_transposed;
};

/* Another PETSc has other structs, and perhaps other numbers. */
void require_same_petsc(void);

/* Holds the object until the request ends. */
struct notes *notes_of(void *object);
/* Takes over the caller's reference, and returns the object. */
void *adopt(void *object);
MPI_Comm comm_of(void *object);
PetscObjectState state_of(void *object);
bool has_type(void *object, const char *type);

/* A vector's local numbers, to be read or to be changed. */
int length_of(Vec v);
const double *numbers_of(Vec v);
double *numbers_to_change(Vec v);
void overwrite(Vec v);

enum entry_kind kind_of(InsertMode mode);
/* An array for `release`: the indices of all numbers of the blocks, through the mapping if any. */
int *expand_indices(int count, const int *blocks, int block_size, ISLocalToGlobalMapping mapping);
void release(int *indices);

/* The arrays of an assembled matrix. */
void view_matrix(Mat a, struct sparse *view);
/* Both are collective. The first adds the numbers of x that are a's ghost columns to `ghosts`, or
 * the reverse. The second is y += factor A x, or the same with the transpose. */
void add_ghosts(Mat a, const struct sparse *view, bool reverse, double *x, double *ghosts);
void multiply(Mat a, bool transposed, double factor, const double *x, double *y);

/* A linear system that derivatives solve again, perhaps long after the program has. */
struct system {
  ebb_equation equation;
  MPI_Comm comm;
  /* The program's objects, and their states at the time. The copy is for a reverse sweep. */
  PC pc;
  Mat a, p, copy;
  PetscObjectState state_of_a, state_of_p;
  struct notes *notes;
  MatNullSpace null_space, left_null_space;
  KSPType method;
  bool symmetric, transposed;
};

/* Describes the system with the matrix a and the solution x. ksp is made for it, with p. */
void describe_system(struct system *system, KSP ksp, Mat a, Mat p, bool transposed, Vec x);

#endif
