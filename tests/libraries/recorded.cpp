// Constants that only the libraries read, and that change between a recording and its replay.
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ebb/ebb.h>
#include <ebb/rules.h>

static char printed[] = "1.5", parsed[] = "2.5";
static double x = 2, dx = 1, entry = 4;

static void solve(void *, const double *a, const double *b, double *u) { *u = *b / *a; }

static double objective() {
  char line[16];
  double number = 0, u = 0;
  std::snprintf(line, sizeof line, "%se1", printed);
  const char *end = std::from_chars(parsed, parsed + 3, number).ptr;
  ebb_linear_solve(solve, solve, nullptr, nullptr, &entry, 1, &x, &u, 1);
  return u * (std::atof(line) + number + 100 * (end - parsed));
}

int main() {
  ebb::Recording run([] { return objective(); }, ebb::wrt(x, dx));
  std::strcpy(printed, "7");
  std::strcpy(parsed, "8");
  entry = 9;
  double slope = run.push_forward();
  std::printf("the slope is %g\n", slope);
  return slope != (15 + 2.5 + 300) / 4;
}
