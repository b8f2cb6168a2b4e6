/* The functions of libc that move or allocate the program's memory, or call back into it. */
#include <stdarg.h>
#include <stddef.h>

/* No headers of libc: they define some of these functions inline. */
typedef struct File FILE;
void *malloc(size_t);
void *realloc(void *, size_t);
void free(void *);
void abort(void);
size_t strlen(const char *);
size_t strnlen(const char *, size_t);
size_t strspn(const char *, const char *);
size_t strcspn(const char *, const char *);
int vsnprintf(char *, size_t, const char *, va_list);
char *fgets(char *, int, FILE *);
ptrdiff_t read(int, void *, size_t);
ptrdiff_t pread(int, void *, size_t, long);
size_t fread(void *, size_t, size_t, FILE *);

_Noreturn void __ebb_stop(const char *);
ptrdiff_t __ebb_fetch_file_line(FILE *, int);
void __ebb_take_text(char *, size_t);

/* Memory. */

void *memcpy(void *to, const void *from, size_t n) { return __builtin_memcpy(to, from, n); }
void *memmove(void *to, const void *from, size_t n) { return __builtin_memmove(to, from, n); }
void *memset(void *to, int byte, size_t n) { return __builtin_memset(to, byte, n); }
void *mempcpy(void *to, const void *from, size_t n) { return (char *)memcpy(to, from, n) + n; }
void bcopy(const void *from, void *to, size_t n) { memmove(to, from, n); }
void bzero(void *to, size_t n) { memset(to, 0, n); }
void explicit_bzero(void *to, size_t n) { memset(to, 0, n); }

/* Strings. */

char *stpcpy(char *to, const char *from) { return (char *)mempcpy(to, from, strlen(from) + 1) - 1; }
char *strcpy(char *to, const char *from) { return memcpy(to, from, strlen(from) + 1); }

char *strncpy(char *to, const char *from, size_t n) {
  size_t length = strnlen(from, n);
  memset(mempcpy(to, from, length), 0, n - length);
  return to;
}

char *stpncpy(char *to, const char *from, size_t n) {
  return strncpy(to, from, n) + strnlen(from, n);
}

char *strncat(char *to, const char *from, size_t n) {
  *(char *)mempcpy(to + strlen(to), from, strnlen(from, n)) = 0;
  return to;
}

char *strcat(char *to, const char *from) {
  memcpy(to + strlen(to), from, strlen(from) + 1);
  return to;
}

static char *duplicate(const char *text, size_t length) {
  char *copy = malloc(length + 1);
  if (copy)
    *(char *)mempcpy(copy, text, length) = 0;
  return copy;
}

char *strdup(const char *text) { return duplicate(text, strlen(text)); }
char *strndup(const char *text, size_t n) { return duplicate(text, strnlen(text, n)); }

char *strtok_r(char *text, const char *separators, char **rest) {
  char *token = text ? text : *rest;
  token += strspn(token, separators);
  *rest = token + strcspn(token, separators);
  if (**rest)
    *(*rest)++ = 0;
  return *token ? token : NULL;
}

char *strsep(char **rest, const char *separators) {
  char *field = *rest, *end = field ? field + strcspn(field, separators) : NULL;
  *rest = end && *end ? end + 1 : NULL;
  if (*rest)
    *end = 0;
  return field;
}

char *strtok(char *text, const char *separators) {
  static char *rest;
  if (!text && !rest)
    __ebb_stop("strtok continues a string that was begun outside the request. Use strtok_r.");
  return strtok_r(text, separators, &rest);
}

/* The body of a variadic function that hands its arguments to `call`, as `arguments`. */
#define FORWARD_VARIADIC(call)                                                                     \
  va_list arguments;                                                                               \
  va_start(arguments, format);                                                                     \
  int length = call;                                                                               \
  va_end(arguments);                                                                               \
  return length

int vasprintf(char **text, const char *format, va_list arguments) {
  va_list copy;
  va_copy(copy, arguments);
  int length = vsnprintf(NULL, 0, format, copy);
  va_end(copy);
  if (length < 0 || !(*text = malloc(length + 1)))
    return -1;
  return vsnprintf(*text, length + 1, format, arguments);
}

int asprintf(char **text, const char *format, ...) {
  FORWARD_VARIADIC(vasprintf(text, format, arguments));
}

ptrdiff_t __getdelim(char **line, size_t *capacity, int delimiter, FILE *file) {
  ptrdiff_t length = __ebb_fetch_file_line(file, delimiter);
  if (length < 0)
    return -1;
  if (!*line || *capacity <= (size_t)length) {
    char *longer = realloc(*line, 2 * length);
    if (!longer)
      return -1;
    *line = longer;
    *capacity = 2 * length;
  }
  __ebb_take_text(*line, length);
  (*line)[length] = 0;
  return length;
}

ptrdiff_t getdelim(char **line, size_t *capacity, int delimiter, FILE *file) {
  return __getdelim(line, capacity, delimiter, file);
}

ptrdiff_t getline(char **line, size_t *capacity, FILE *file) {
  return __getdelim(line, capacity, '\n', file);
}

/* What -D_FORTIFY_SOURCE calls. */

static size_t fitting(size_t bytes, size_t room) {
  if (bytes > room)
    abort();
  return bytes;
}

void *__memcpy_chk(void *to, const void *from, size_t n, size_t room) {
  return memcpy(to, from, fitting(n, room));
}

void *__memmove_chk(void *to, const void *from, size_t n, size_t room) {
  return memmove(to, from, fitting(n, room));
}

void *__memset_chk(void *to, int byte, size_t n, size_t room) {
  return memset(to, byte, fitting(n, room));
}

char *__strcpy_chk(char *to, const char *from, size_t room) {
  return memcpy(to, from, fitting(strlen(from) + 1, room));
}

char *__strncpy_chk(char *to, const char *from, size_t n, size_t room) {
  return strncpy(to, from, fitting(n, room));
}

char *__stpncpy_chk(char *to, const char *from, size_t n, size_t room) {
  return stpncpy(to, from, fitting(n, room));
}

char *__strcat_chk(char *to, const char *from, size_t room) {
  __strcpy_chk(to + strlen(to), from, room - strlen(to));
  return to;
}

void *__mempcpy_chk(void *to, const void *from, size_t n, size_t room) {
  return mempcpy(to, from, fitting(n, room));
}

void __explicit_bzero_chk(void *to, size_t n, size_t room) { memset(to, 0, fitting(n, room)); }

char *__stpcpy_chk(char *to, const char *from, size_t room) {
  return __strcpy_chk(to, from, room) + strlen(from);
}

char *__strncat_chk(char *to, const char *from, size_t n, size_t room) {
  fitting(strlen(to) + strnlen(from, n) + 1, room);
  return strncat(to, from, n);
}

size_t __fread_chk(void *to, size_t room, size_t size, size_t count, FILE *file) {
  fitting(size * count, room);
  return fread(to, size, count, file);
}

size_t __fread_unlocked_chk(void *to, size_t room, size_t size, size_t count, FILE *file) {
  return __fread_chk(to, room, size, count, file);
}

char *__fgets_chk(char *to, size_t room, int n, FILE *file) {
  return fgets(to, fitting(n, room), file);
}

ptrdiff_t __read_chk(int file, void *to, size_t n, size_t room) {
  return read(file, to, fitting(n, room));
}

char *__fgets_unlocked_chk(char *to, size_t room, int n, FILE *file) {
  return __fgets_chk(to, room, n, file);
}

ptrdiff_t __pread_chk(int file, void *to, size_t n, long offset, size_t room) {
  return pread(file, to, fitting(n, room), offset);
}

ptrdiff_t __pread64_chk(int file, void *to, size_t n, long offset, size_t room) {
  return __pread_chk(file, to, n, offset, room);
}

#define IGNORED __attribute__((unused))

int __vsnprintf_chk(char *text, size_t n, IGNORED int level, size_t room, const char *format,
                    va_list arguments) {
  return vsnprintf(text, fitting(n, room), format, arguments);
}

int __vsprintf_chk(char *text, IGNORED int level, size_t room, const char *format,
                   va_list arguments) {
  return fitting(vsnprintf(text, room, format, arguments) + 1, room) - 1;
}

int __snprintf_chk(char *text, size_t n, int level, size_t room, const char *format, ...) {
  FORWARD_VARIADIC(__vsnprintf_chk(text, n, level, room, format, arguments));
}

int __sprintf_chk(char *text, int level, size_t room, const char *format, ...) {
  FORWARD_VARIADIC(__vsprintf_chk(text, level, room, format, arguments));
}

int __vasprintf_chk(char **text, IGNORED int level, const char *format, va_list arguments) {
  return vasprintf(text, format, arguments);
}

int __asprintf_chk(char **text, IGNORED int level, const char *format, ...) {
  FORWARD_VARIADIC(vasprintf(text, format, arguments));
}

/* Sorting and searching. */

typedef int Order(const void *, const void *);
typedef int OrderWith(const void *, const void *, void *);

/* A merge sort of the elements' addresses, after which each element moves once. It is stable, as
 * glibc's is. */
__attribute__((always_inline)) static inline void
sort(char *base, size_t count, size_t size, Order *plain, OrderWith *with, void *context) {
  if (count < 2)
    return;
  char *copy = malloc(count * size), **lists = malloc(2 * count * sizeof *lists);
  if (!copy || !lists)
    __ebb_stop("qsort is out of memory.");
  char **from = lists, **to = lists + count;
  for (size_t i = 0; i < count; ++i)
    from[i] = base + i * size;
  for (size_t run = 1; run < count; run *= 2) {
    for (size_t left = 0, out = 0; left < count; left = out) {
      size_t middle = count - left > run ? left + run : count, right = middle;
      for (size_t end = count - middle > run ? middle + run : count; out < end; ++out) {
        int takeLeft =
            right == end || (left < middle && (with ? with(from[left], from[right], context)
                                                    : plain(from[left], from[right])) <= 0);
        to[out] = from[takeLeft ? left++ : right++];
      }
    }
    char **merged = to;
    to = from;
    from = merged;
  }
  for (size_t i = 0; i < count; ++i)
    memcpy(copy + i * size, from[i], size);
  memcpy(base, copy, count * size);
  free(lists);
  free(copy);
}

void qsort(void *base, size_t count, size_t size, Order *order) {
  sort(base, count, size, order, NULL, NULL);
}

void qsort_r(void *base, size_t count, size_t size, OrderWith *order, void *context) {
  sort(base, count, size, NULL, order, context);
}

void *bsearch(const void *key, const void *base, size_t count, size_t size, Order *order) {
  for (size_t low = 0, high = count; low < high;) {
    size_t middle = (low + high) / 2;
    char *element = (char *)base + middle * size;
    int side = order(key, element);
    if (side == 0)
      return element;
    if (side < 0)
      high = middle;
    else
      low = middle + 1;
  }
  return NULL;
}
