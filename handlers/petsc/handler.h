/* The handler for PETSc. A vector's numbers, and those of a stored matrix, lie in plain arrays, so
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
  /* Of a vector, room for one of its components. Of an operator, room for its product. Of a null
   * space, what PETSc has made it from. */
  Vec work;
  /* Of a part of another vector. */
  PetscObjectState state_when_taken;
  /* Of a grid. */
  VecScatter to_natural;
  /* Of a generator of random numbers. */
  bool has_interval;
  double low, high;
  /* Of a matrix. One that is not AIJ gets the compressed rows that it lacks. */
  struct sparse rows;
  /* Where its numbers were seen last, unless it has been opened since. */
  bool is_placed;
  const double *own, *ghost;
  Mat copy;
  double *row;
  PetscSF ghosts;
  int ghost_count, *ghost_columns;
  bool symmetric;
  PetscObjectState state_of_rows, state_of_copy, state_of_symmetry, state_of_trial[2];
  /* A solver for its derivatives, with a preconditioner of its own. */
  KSP apart;
  Mat matrix_of_apart;
  PetscObjectState state_of_apart;
  bool apart_is_transposed, borrowing_has_failed;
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
/* Gives a number that PETSc has put between two ends the derivative of moving with them. */
double between(double number, double low, double high);

/* Scatters x into the numbers of y, which the caller has taken. */
void scatter_numbers(VecScatter scatter, Vec x, Vec y, double *numbers, InsertMode mode,
                     ScatterMode direction);

enum entry_kind kind_of(InsertMode mode);
/* An array for `release`: the indices of all numbers of the blocks, through the mapping if any. */
int *expand_indices(int count, const int *blocks, int block_size, ISLocalToGlobalMapping mapping);
void release(int *indices);

/* A matrix is *stored* if its numbers lie in arrays that ebb knows, and an *operator* if it is
 * defined by a callback or by other objects. */
bool is_stored(Mat a);
bool is_operator(Mat a);
/* The blocks of a nest, row after row. Some may be null. Any other matrix has none. */
int count_blocks(Mat a);
Mat block_of(Mat a, int index);
/* The arrays of an assembled, stored matrix. They hold until it changes. */
void view_matrix(Mat a, struct sparse *view);
void require_derived(Mat a);
void forget_rows(struct sparse *rows);

/* A change of a matrix lists the entries that it means between these two. The list starts with
 * those that the matrix has, if they are to be kept. The second is collective, and settles the list
 * if PETSc has assembled the matrix. */
struct entries *open_matrix(Mat a, bool keep);
PetscErrorCode close_matrix(Mat a);
/* Adds factor times another matrix, or its transpose, to a list. */
void list_other(struct entries *list, Mat source, bool transposed, double factor);
/* PETSc is about to give a matrix numbers that depend on no input. */
void overwrite_matrix(Mat a);

/* Both are collective. The first adds the numbers of x that are a's ghost columns to `ghosts`, or
 * the reverse. The second is y += factor A x, or the same with the transpose. */
void add_ghosts(Mat a, const struct sparse *view, bool reverse, double *x, double *ghosts);
void multiply(Mat a, bool transposed, double factor, const double *x, double *y);

/* Holds a null space, if there is one. The request stops if that depends on an input. */
void require_constant_space(MatNullSpace space);

/* A linear system that derivatives solve again, perhaps long after the program has. */
struct system {
  ebb_equation equation;
  MPI_Comm comm;
  /* The program's objects, and their states at the time. The copy is for a reverse sweep. The
   * preconditioner is not kept for that, if its callbacks might need a context that has gone. */
  PC pc;
  bool keeps_pc;
  PCType pc_type;
  char package[32];
  Mat a, p, copy;
  PetscObjectState state_of_a, state_of_p;
  struct notes *notes;
  MatNullSpace null_space, left_null_space;
  KSPType method;
  bool symmetric, transposed, matrix_free;
};

/* Whether the request has given any preconditioner a context. */
bool has_made_shell_preconditioner(void);
/* Describes the system with the matrix a and the solution x. ksp is made for it, with p. */
void describe_system(struct system *system, KSP ksp, Mat a, Mat p, bool transposed, Vec x);

#endif
