/* What MLIR calls in libmlir_c_runner_utils to copy a memref that may not be contiguous. */
#include <stdint.h>

typedef struct {
  char *allocated, *aligned;
  int64_t offset, sizesAndStrides[];
} Ranked;

typedef struct {
  int64_t rank;
  Ranked *ranked;
} Unranked;

static char *elementOf(const Unranked *array, int64_t number, int64_t bytes) {
  const int64_t *sizes = array->ranked->sizesAndStrides, *strides = sizes + array->rank;
  int64_t offset = array->ranked->offset;
  for (int64_t axis = array->rank; axis-- > 0; number /= sizes[axis])
    offset += number % sizes[axis] * strides[axis];
  return array->ranked->aligned + offset * bytes;
}

void memrefCopy(int64_t bytes, const Unranked *from, const Unranked *to) {
  int64_t count = 1;
  for (int64_t axis = 0; axis < from->rank; ++axis)
    count *= from->ranked->sizesAndStrides[axis];
  for (int64_t number = 0; number < count; ++number)
    __builtin_memcpy(elementOf(to, number, bytes), elementOf(from, number, bytes), bytes);
}
