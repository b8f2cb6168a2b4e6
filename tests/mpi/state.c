/* Steps that change the library's state and read it back. A replay must read what its first run
 * did. */
#include "ring.h"

#include <ebb/ebb.h>
#include <stdint.h>
#include <string.h>

enum { STEPS = 5 };

static MPI_Comm comm;
static MPI_Datatype type;
static MPI_Win window;
static MPI_Info info;

static void make_objects(void) {
  MPI_Comm_dup(WORLD, &comm);
  MPI_Type_contiguous(2, MPI_DOUBLE, &type);
  MPI_Win_create(a, sizeof *a, 1, MPI_INFO_NULL, WORLD, &window);
  MPI_Info_create(&info);
}

static void free_objects(void) {
  MPI_Info_free(&info);
  MPI_Win_free(&window);
  MPI_Type_free(&type);
  MPI_Comm_free(&comm);
}

/* Adds one to a counter that an attribute holds, and yields it. Every third is deleted. */
#define COUNT_IN_ATTRIBUTE(Kind, object, key)                                                      \
  ({                                                                                               \
    intptr_t count = 0;                                                                            \
    int found;                                                                                     \
    MPI_##Kind##_get_attr(object, key, &count, &found);                                            \
    MPI_##Kind##_set_attr(object, key, (void *)++count);                                           \
    if (count == 3)                                                                                \
      MPI_##Kind##_delete_attr(object, key);                                                       \
    count;                                                                                         \
  })

/* Adds a letter to a name, and yields its length. */
#define COUNT_IN_NAME(Kind, object)                                                                \
  ({                                                                                               \
    char name[MPI_MAX_OBJECT_NAME];                                                                \
    int letters;                                                                                   \
    MPI_##Kind##_get_name(object, name, &letters);                                                 \
    name[letters] = 'a';                                                                           \
    name[letters + 1] = 0;                                                                         \
    MPI_##Kind##_set_name(object, name);                                                           \
    letters;                                                                                       \
  })

static int count_in_info(int step) {
  char key[MPI_MAX_INFO_KEY + 1] = {(char)('a' + step)}, value[2] = "0";
  int keys, found;
  MPI_Info_get(info, "last", 1, value, &found);
  EXPECT(found == (step > 0));
  ++value[0];
  MPI_Info_set(info, "last", value);
  MPI_Info_set(info, key, "on");
  MPI_Info_get_nkeys(info, &keys);
  MPI_Info_get_nthkey(info, keys - 1, key);
  return keys + value[0] - '0' + key[0] - 'a';
}

static int toggle_error_handler(void) {
  MPI_Errhandler handler;
  MPI_Comm_get_errhandler(comm, &handler);
  int returns = handler == MPI_ERRORS_RETURN;
  MPI_Errhandler_free(&handler);
  MPI_Comm_set_errhandler(comm, returns ? MPI_ERRORS_ARE_FATAL : MPI_ERRORS_RETURN);
  return returns;
}

RING_OBJECTIVE(library_state) {
  int keys[3];
  make_objects();
  MPI_Comm_set_name(comm, "c");
  MPI_Type_set_name(type, "t");
  MPI_Win_set_name(window, "w");
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &keys[0], NULL);
  MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, &keys[1], NULL);
  MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, MPI_WIN_NULL_DELETE_FN, &keys[2], NULL);
  double u = x[0];
  for (int step = 0; step < STEPS; ++step) {
    ebb_checkpoint_binomial(2);
    intptr_t counts[] = {COUNT_IN_ATTRIBUTE(Comm, comm, keys[0]),
                         COUNT_IN_ATTRIBUTE(Type, type, keys[1]),
                         COUNT_IN_ATTRIBUTE(Win, window, keys[2]),
                         COUNT_IN_NAME(Comm, comm),
                         COUNT_IN_NAME(Type, type),
                         COUNT_IN_NAME(Win, window),
                         count_in_info(step),
                         toggle_error_handler()};
    for (int k = 0; k < 8; ++k)
      u += 0.02 * (double)counts[k] * x[k] / (1 + u * u);
  }
  free_objects();
  MPI_Comm_free_keyval(&keys[0]);
  MPI_Type_free_keyval(&keys[1]);
  MPI_Win_free_keyval(&keys[2]);
  return u;
}

static int copy_squared(MPI_Comm from, int key, void *total, void *value, void *copy, int *keep) {
  double *square = malloc(sizeof *square);
  *square = *(double *)value * *(double *)value;
  *(double **)copy = square;
  *keep = 1;
  return MPI_SUCCESS;
}

static int add_and_free(MPI_Comm from, int key, void *value, void *total) {
  *(double *)total += *(double *)value;
  free(value);
  return MPI_SUCCESS;
}

/* The callbacks compute, and the library keeps the addresses of local variables. */
static double pass_through_callbacks(double given) {
  double total = 0, factor = given / 4, *value = malloc(sizeof *value), *kept;
  int owning, borrowing, found;
  MPI_Comm first, second;
  MPI_Comm_create_keyval(copy_squared, add_and_free, &owning, &total);
  MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &borrowing, NULL);
  *value = given;
  MPI_Comm_dup(WORLD, &first);
  MPI_Comm_set_attr(first, owning, value);
  MPI_Comm_set_attr(first, borrowing, &factor);
  MPI_Comm_dup(first, &second);
  MPI_Comm_get_attr(second, borrowing, &kept, &found);
  MPI_Comm_free(&second);
  MPI_Comm_free(&first);
  EXPECT(total > given);
  MPI_Comm_free_keyval(&owning);
  MPI_Comm_free_keyval(&borrowing);
  return total * *kept;
}

RING_OBJECTIVE(attribute_callbacks) {
  double u = pass_through_callbacks(x[0]);
  for (int step = 0; step < STEPS; ++step) {
    ebb_checkpoint_binomial(2);
    u = 0.5 + pass_through_callbacks(x[step] * u / (1 + u));
  }
  return u;
}
