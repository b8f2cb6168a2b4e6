/* Wrappers for the linker's --wrap, which put a header before each block. */
#include <stddef.h>

enum { MARK = 0x5eed };

void *__real_malloc(size_t bytes);
void __real_free(void *block);

void *__wrap_malloc(size_t bytes) {
  size_t *header = __real_malloc(bytes + 2 * sizeof *header);
  header[1] = MARK;
  return header + 2;
}

void __wrap_free(void *block) {
  size_t *words = block;
  __real_free(words && words[-1] == MARK ? words - 2 : words);
}
