/* The list of entries. Its values are moved by differentiated code, and all else runs as it is. */
#include "handlers/common/sparse.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void *allocated(void *block) {
  if (!block)
    ebb_stop("there is no memory for a matrix's entries. Use more ranks or a smaller problem.");
  return block;
}

int *integers(size_t count) { return allocated(calloc(count + 1, sizeof(int))); }

EBB_AS_IS static void grow_places(struct entries *list) {
  list->places = allocated(realloc(list->places, list->room * sizeof *list->places));
}

/* Makes room for further entries, and returns the index of the first. */
static size_t extend(struct entries *list, size_t count) {
  size_t first = list->count;
  list->count += count;
  if (list->count > list->room) {
    list->room = 2 * list->count + 64;
    grow_places(list);
    list->values = allocated(realloc(list->values, list->room * sizeof *list->values));
  }
  return first;
}

EBB_AS_IS static void forget_places(struct entries *list) { free(list->places); }

void forget_entries(struct entries *list) {
  forget_places(list);
  free(list->values);
  *list = (struct entries){0};
}

EBB_AS_IS static void place_values(struct place *to, int row_count, const int *rows,
                                   int column_count, const int *columns, enum entry_kind kind) {
  for (int i = 0; i < row_count; ++i)
    for (int j = 0; j < column_count; ++j)
      *to++ = (struct place){columns[j] < 0 ? -1 : rows[i], columns[j], kind};
}

void list_values(struct entries *list, int row_count, const int *rows, int column_count,
                 const int *columns, const double *values, enum entry_kind kind) {
  int count = row_count * column_count;
  size_t first = extend(list, count);
  place_values(list->places + first, row_count, rows, column_count, columns, kind);
  for (int k = 0; k < count; ++k)
    list->values[first + k] = values ? values[k] : 0;
}

void list_value(struct entries *list, int row, int column, double value, enum entry_kind kind) {
  list_values(list, 1, &row, 1, &column, &value, kind);
}

static int global_column(const struct sparse *matrix, const struct block *b, int k) {
  return b == &matrix->own ? matrix->first_column + b->columns[k]
                           : matrix->ghost_columns[b->columns[k]];
}

static int copy_row_of_block(const struct sparse *matrix, const struct block *b, int i,
                             int *columns, double *values) {
  const int first = b->count ? b->starts[i] : 0, length = b->count ? b->starts[i + 1] - first : 0;
  for (int k = 0; k < length; ++k) {
    columns[k] = global_column(matrix, b, first + k);
    values[k] = *number_of(*b, first + k);
  }
  return length;
}

int copy_row(const struct sparse *matrix, int i, int *columns, double *values) {
  int own = copy_row_of_block(matrix, &matrix->own, i, columns, values);
  return own + copy_row_of_block(matrix, &matrix->ghost, i, columns + own, values + own);
}

EBB_AS_IS static void place_block(struct place *to, const struct sparse *matrix,
                                  const struct block *b, bool transposed, enum entry_kind kind) {
  for (int i = 0; b->count && i < b->rows; ++i)
    for (int k = b->starts[i]; k < b->starts[i + 1]; ++k) {
      int row = matrix->first_row + i, column = global_column(matrix, b, k);
      to[k] = transposed ? (struct place){column, row, kind} : (struct place){row, column, kind};
    }
}

static void list_block(struct entries *list, const struct sparse *matrix, const struct block *b,
                       bool transposed, double factor, enum entry_kind kind) {
  size_t first = extend(list, b->count);
  place_block(list->places + first, matrix, b, transposed, kind);
  for (int k = 0; k < b->count; ++k)
    list->values[first + k] = factor * *number_of(*b, k);
}

void list_matrix(struct entries *list, const struct sparse *matrix, bool transposed, double factor,
                 enum entry_kind kind) {
  list_block(list, matrix, &matrix->own, transposed, factor, kind);
  list_block(list, matrix, &matrix->ghost, transposed, factor, kind);
}

/* The entries that change ranks. `order` has the indices of those that leave. */
struct transfer {
  int *leaving, *leaving_from, *arriving, *arriving_from, *order;
  int left, arrived;
};

static int owner_of(int row, const int *ends, int ranks) {
  int low = 0, high = ranks - 1;
  while (low < high) {
    int middle = (low + high) / 2;
    if (row < ends[middle])
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

static int *offsets_of(const int *counts, int ranks) {
  int *offsets = integers(ranks + 1);
  for (int rank = 0; rank < ranks; ++rank)
    offsets[rank + 1] = offsets[rank] + counts[rank];
  return offsets;
}

static bool is_foreign(struct place place, int first_row, int end) {
  return place.row >= 0 && (place.row < first_row || place.row >= end);
}

EBB_AS_IS static bool holds_anywhere(int here, MPI_Comm comm) {
  MPI_Allreduce(MPI_IN_PLACE, &here, 1, MPI_INT, MPI_MAX, comm);
  return here;
}

/* Returns false, on all ranks, if no entry changes ranks. */
EBB_AS_IS static bool plan_transfer(struct transfer *plan, const struct entries *list,
                                    MPI_Comm comm, int first_row, int end) {
  int ranks, any = 0;
  for (size_t k = 0; k < list->count; ++k)
    any |= is_foreign(list->places[k], first_row, end);
  if (!holds_anywhere(any, comm))
    return false;
  MPI_Comm_size(comm, &ranks);
  int *ends = integers(ranks), *filled = integers(ranks);
  MPI_Allgather(&end, 1, MPI_INT, ends, 1, MPI_INT, comm);
  *plan = (struct transfer){.leaving = integers(ranks), .arriving = integers(ranks)};
  for (size_t k = 0; k < list->count; ++k)
    if (is_foreign(list->places[k], first_row, end))
      ++plan->leaving[owner_of(list->places[k].row, ends, ranks)];
  MPI_Alltoall(plan->leaving, 1, MPI_INT, plan->arriving, 1, MPI_INT, comm);
  plan->leaving_from = offsets_of(plan->leaving, ranks);
  plan->arriving_from = offsets_of(plan->arriving, ranks);
  plan->left = plan->leaving_from[ranks];
  plan->arrived = plan->arriving_from[ranks];
  plan->order = integers(plan->left);
  for (size_t k = 0; k < list->count; ++k)
    if (is_foreign(list->places[k], first_row, end)) {
      int owner = owner_of(list->places[k].row, ends, ranks);
      plan->order[plan->leaving_from[owner] + filled[owner]++] = (int)k;
    }
  free(ends), free(filled);
  return true;
}

EBB_AS_IS static void finish_transfer(struct transfer *plan, struct place *places, size_t first,
                                      MPI_Comm comm) {
  struct place *sent = allocated(calloc(plan->left + 1, sizeof *sent));
  for (int k = 0; k < plan->left; ++k) {
    sent[k] = places[plan->order[k]];
    places[plan->order[k]].row = -1;
  }
  MPI_Datatype type;
  PMPI_Type_contiguous(sizeof *sent, MPI_BYTE, &type);
  PMPI_Type_commit(&type);
  MPI_Alltoallv(sent, plan->leaving, plan->leaving_from, type, places + first, plan->arriving,
                plan->arriving_from, type, comm);
  PMPI_Type_free(&type);
  free(sent), free(plan->order), free(plan->leaving), free(plan->leaving_from);
  free(plan->arriving), free(plan->arriving_from);
}

void send_to_owners(struct entries *list, MPI_Comm comm, int first_row, int rows) {
  struct transfer plan;
  if (!plan_transfer(&plan, list, comm, first_row, first_row + rows))
    return;
  size_t first = extend(list, plan.arrived);
  double *sent = zeros(plan.left);
  for (int k = 0; k < plan.left; ++k)
    sent[k] = list->values[plan.order[k]];
  MPI_Alltoallv(sent, plan.leaving, plan.leaving_from, MPI_DOUBLE, list->values + first,
                plan.arriving, plan.arriving_from, MPI_DOUBLE, comm);
  free(sent);
  finish_transfer(&plan, list->places, first, comm);
}

static int find_in_block(const struct sparse *matrix, const struct block *b, struct place place) {
  int row = place.row - matrix->first_row;
  if (b->count && row >= 0 && row < b->rows)
    for (int k = b->starts[row]; k < b->starts[row + 1]; ++k)
      if (global_column(matrix, b, k) == place.column)
        return k;
  return -1;
}

EBB_AS_IS const double *find_entry(const struct sparse *matrix, int row, int column) {
  struct place place = {row, column, KEPT};
  int k = find_in_block(matrix, &matrix->own, place);
  if (k >= 0)
    return number_of(matrix->own, k);
  k = find_in_block(matrix, &matrix->ghost, place);
  return k < 0 ? NULL : number_of(matrix->ghost, k);
}

enum { DROPPED = -2, LONGEST_MESSAGE = 256 };

/* Replaces each entry's column by its index among all numbers of the matrix, or by -1. One that
 * the library may have left out for being zero gets DROPPED. Returns how many those are. */
EBB_AS_IS static int find_places(struct entries *list, const struct sparse *matrix, char *message) {
  int dropped = 0;
  for (size_t k = 0; k < list->count; ++k) {
    struct place *place = &list->places[k];
    int slot = -1;
    if (place->row >= 0 && (slot = find_in_block(matrix, &matrix->own, *place)) < 0 &&
        (slot = find_in_block(matrix, &matrix->ghost, *place)) >= 0)
      slot += matrix->own.count;
    if (slot < 0 && place->row >= 0 && place->kind != KEPT && list->values[k] == 0) {
      snprintf(message, LONGEST_MESSAGE,
               "the library has left out entries of a matrix that are zero, such as (%d, %d), and "
               "one has a slope. Put them in the matrix's pattern, and have no zeros ignored.",
               place->row, place->column);
      slot = DROPPED;
      ++dropped;
    }
    place->column = slot;
  }
  return dropped;
}

/* Sums in another order differ by their rounding, and the program must see the library's. */
EBB_AS_IS static void adopt_numbers(double *sums, const struct sparse *matrix,
                                    const struct entries *list) {
  int count = matrix->own.count + matrix->ghost.count;
  double *scales = zeros(count);
  for (size_t k = 0; k < list->count; ++k)
    if (list->places[k].column >= 0)
      scales[list->places[k].column] += fabs(list->values[k]);
  for (int k = 0; k < count; ++k) {
    double own = k < matrix->own.count ? *number_of(matrix->own, k)
                                       : *number_of(matrix->ghost, k - matrix->own.count);
    if (fabs(own - sums[k]) > 1e-10 * scales[k])
      ebb_stop("a matrix holds %g where the request has assembled %g. Begin its assembly within "
               "the request, give its values row after row, and let no two ranks insert different "
               "values in one place.",
               own, sums[k]);
    sums[k] = own;
  }
  free(scales);
}

static void store_block(struct block b, const double *numbers) {
  for (int k = 0; k < b.count; ++k)
    *number_of(b, k) = numbers[k];
}

/* Such an entry may have come from any rank. */
static void require_constant_zeros(const struct entries *list, int dropped, const char *message,
                                   MPI_Comm comm) {
  if (!holds_anywhere(dropped > 0, comm))
    return;
  double *values = zeros(dropped), *next = values;
  for (size_t k = 0; k < list->count; ++k)
    if (list->places[k].column == DROPPED)
      *next++ = list->values[k];
  ebb_require_constant(values, dropped, message);
  free(values);
}

void settle_matrix(struct entries *list, const struct sparse *matrix, MPI_Comm comm) {
  char message[LONGEST_MESSAGE] =
      "the library has left out an entry of a matrix that is zero and has a slope. Put it in the "
      "matrix's pattern, and have no zeros ignored.";
  require_constant_zeros(list, find_places(list, matrix, message), message, comm);
  double *sums = zeros(matrix->own.count + matrix->ghost.count);
  const struct entries all = *list;
  for (size_t k = 0; k < all.count; ++k) {
    struct place place = all.places[k];
    if (place.column >= 0)
      sums[place.column] = all.values[k] + (place.kind == INSERTED ? 0 : sums[place.column]);
  }
  adopt_numbers(sums, matrix, list);
  store_block(matrix->own, sums);
  store_block(matrix->ghost, sums + matrix->own.count);
  free(sums);
  forget_entries(list);
}

EBB_AS_IS static void set_value(double *place, double value) { *place = value; }

void settle_vector(struct entries *list, double *values, int first_row) {
  for (size_t k = 0; k < list->count; ++k) {
    struct place place = list->places[k];
    if (place.row < 0)
      continue;
    double *entry = &values[place.row - first_row], own = *entry;
    *entry = list->values[k] + (place.kind == INSERTED ? 0 : own);
    set_value(entry, own);
  }
  forget_entries(list);
}

void give_up_numbers(const struct sparse *matrix) {
  ebb_overwritten(matrix->own.values, numbers_stored(matrix->own) * sizeof(double));
  ebb_overwritten(matrix->ghost.values, numbers_stored(matrix->ghost) * sizeof(double));
}
