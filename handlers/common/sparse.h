/* What the handlers of sparse linear algebra share: matrices whose rows are spread over ranks, and
 * their assembly.
 *
 * A library moves a matrix's numbers as it assembles them, and their derivatives would stay behind.
 * So a handler lists the entries that the program gives, in differentiated code. Once the library
 * has found their places, the list is played onto those. That must give the library's own numbers,
 * or the request stops. */
#ifndef EBB_HANDLERS_COMMON_SPARSE_H
#define EBB_HANDLERS_COMMON_SPARSE_H

#include <ebb/handler.h>
#include <math.h>
#include <mpi.h>
#include <stdbool.h>

/* Compressed rows, in a library's own arrays. */
struct block {
  int rows, count;
  const int *starts, *columns;
  double *values;
  /* If the numbers are stored in another order: the index of each, and how many the array has. */
  const int *order;
  int stored;
};

static inline double *number_of(struct block b, int k) {
  return b.values + (b.order ? b.order[k] : k);
}

static inline int numbers_stored(struct block b) { return b.order ? b.stored : b.count; }

/* A rank's rows. The columns of `own` count from first_column, and those of `ghost` are indices of
 * ghost_columns. */
struct sparse {
  int first_row, first_column, ghosts;
  const int *ghost_columns;
  struct block own, ghost;
};

/* Where an entry of one of the rank's rows lies, or null. */
const double *find_entry(const struct sparse *matrix, int row, int column);

/* Copies the rank's row number i, with global columns. Returns its length. */
int copy_row(const struct sparse *matrix, int i, int *columns, double *values);

/* y += factor B x, or the same with the transpose. */
void multiply_block(struct block b, bool transposed, double factor, const double *x, double *y);

/* With a factor of zero a library does not read a vector, which may hold anything. */
static inline double times(double factor, double number) {
  return factor == 0 && !isfinite(number) ? 0 : factor * number;
}

double dot(const double *x, const double *y, int count);
void copy(double *to, const double *from, int count);
/* Zeros, to be freed with free. */
double *zeros(int count);
int *integers(size_t count);
double sum_over(MPI_Comm comm, double share);

/* A kept entry comes from the matrix itself, and the library may drop it. */
enum entry_kind { ADDED, INSERTED, KEPT };

/* An entry with a negative index is ignored. A vector's entries have the column 0. */
struct place {
  int row, column;
  enum entry_kind kind;
};

struct entries {
  struct place *places;
  double *values;
  size_t count, room;
};

/* Lists a dense array of values, row after row. */
void list_values(struct entries *list, int row_count, const int *rows, int column_count,
                 const int *columns, const double *values, enum entry_kind kind);
void list_value(struct entries *list, int row, int column, double value, enum entry_kind kind);
/* Lists factor times a matrix or its transpose: first its own block, then its ghosts. */
void list_matrix(struct entries *list, const struct sparse *matrix, bool transposed, double factor,
                 enum entry_kind kind);
void forget_entries(struct entries *list);

/* Collective. Moves each entry to the end of the list of the rank that owns its row. */
void send_to_owners(struct entries *list, MPI_Comm comm, int first_row, int rows);

/* Collective. Gives the numbers of an assembled matrix the derivatives of the list, and forgets
 * that. */
void settle_matrix(struct entries *list, const struct sparse *matrix, MPI_Comm comm);
/* The same for a vector, to which the library has just applied the list. */
void settle_vector(struct entries *list, double *values, int first_row);

/* Tells ebb that the library may move or free a matrix's numbers. */
void give_up_numbers(const struct sparse *matrix);

#endif
