// Constants that only the libraries read, and that change between a recording and its replay.
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cwchar>
#include <ebb/ebb.h>
#include <ebb/rules.h>
#include <sys/mman.h>
static char printed[] = "1.5", parsed[] = "2.5";
static char searched[] = "a,b;c";
static wchar_t wide[] = L"left", other[] = L"left";
/// The last three bytes before a page that cannot be read.
static char *edge;
static volatile size_t length = 4, ample = 1000;
static double x = 2, dx = 1, entry = 4;

static void solve(void *, const double *a, const double *b, double *u) { *u = *b / *a; }

/// Is 3 + 2 + 4 + 2 + 1 + 1 + 2.
static double search() {
  return (static_cast<char *>(rawmemchr(searched, ';')) - searched) +
         (static_cast<char *>(memmem(searched, length, "b;", 2)) - searched) + std::wcslen(wide) +
         (std::wmemchr(wide, L'f', length) - wide) + !std::wcscmp(wide, other) +
         !std::wmemcmp(wide, other, length) +
         (static_cast<char *>(std::memchr(edge, 0, ample)) - edge);
}

static double objective() {
  char line[16];
  double number = 0, u = 0;
  std::snprintf(line, sizeof line, "%se1", printed);
  const char *end = std::from_chars(parsed, parsed + 3, number).ptr;
  ebb_linear_solve(solve, solve, nullptr, nullptr, &entry, 1, &x, &u, 1);
  return u * (std::atof(line) + number + 100 * (end - parsed) + 1000 * search());
}

int main() {
  auto *pages = static_cast<char *>(
      mmap(nullptr, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + 4096, 4096, PROT_NONE);
  edge = std::strcpy(pages + 4096 - 3, "ab");
  ebb::Recording run([] { return objective(); }, ebb::wrt(x, dx));
  std::strcpy(printed, "7");
  std::strcpy(parsed, "8");
  std::strcpy(searched, "b;");
  std::wcscpy(wide, L"f");
  edge[0] = 0;
  entry = 9;
  double slope = run.push_forward();
  std::printf("the slope is %g\n", slope);
  return slope != (15 + 2.5 + 300 + 15000) / 4;
}
