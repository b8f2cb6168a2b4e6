// Prints a C file with one random objective for each seed. Usage: generate FIRST COUNT [--ties]
//
// An objective is an expansion of the grammar below, in which `$` and a letter stand for a symbol.
// The grammar keeps three invariants, so that any disagreement between derivatives is ebb's fault:
// indices stay within the arrays of state.h, parallel loops have no races, and expressions neither
// leave [-1, 1] by much nor amplify rounding errors.
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace {

/// What a rule needs of the place where it is used.
enum Need : unsigned {
  Serial = 1,     ///< May write anywhere: not in a parallel loop or a small kernel.
  InLoop = 2,     ///< `break` and `continue` are allowed.
  Room = 4,       ///< The text may nest further.
  Shallow = 8,    ///< Another loop may open.
  Floats = 16,    ///< The objective mixes precisions.
  Wild = 32,      ///< The loop may do what keeps it from being versioned.
  Outermost = 64, ///< In the objective's own body, outside all loops.
  Ties = 128      ///< The inputs are at special values, so that reals are often equal.
};

struct Rule {
  unsigned weight;
  std::string_view text;
  unsigned needs = 0;
};
using Rules = std::vector<Rule>;

// $i is the innermost counter, $o the one around it, $v any, and $d a small number.
const Rules indices = {{12, "$i"},
                       {6, "$i + $d"},
                       {6, "$i - $d"},
                       {6, "$o * m + $i"},
                       {2, "($o - 1) * m + $i + $d"},
                       {2, "$i * m + $o"},
                       {2, "$o * 20 + $i"},
                       {2, "2 * $i + $d"},
                       {2, "n - $i"},
                       {2, "$o"},
                       {1, "$v + $v"},
                       {1, "$d"},
                       {1, "k"},
                       {1, "($i + $d) % (n + 1)"},
                       {1, "($i > 0 ? $i - 1 : n)"},
                       {3, "index[$i]"},
                       {1, "index[$o * m + $i] + $v"},
                       {1, "index[index[$v]]"},
                       {3, "mesh->order[$i]"},
                       {1, "mesh->columns[$o][$i] + $v"},
                       {2, "(unsigned)$o * m + $i"},
                       {2, "(int)((unsigned)$i - $d - k)"},
                       {1, "(unsigned)$i + mesh->half + mesh->other_half"},
                       {1, "(int)(4.3 * sin($R)) + $i", Room}};

const Rules arrays = {{3, "a"}, {3, "b"}, {3, "c"}, {2, "w", Serial}};

// $T is the array that the loop mostly writes, and $U one that it mostly reads.
const Rules reads = {{12, "$U[$I]"},
                     {4, "$A[$I]"},
                     {1, "$T[$I]", Serial},
                     {2, "coefficients[$I]"},
                     {2, "table[$I]"},
                     {1, "mesh->rows[$v][$i]"},
                     {1, "state->c[$I]"},
                     {1, "(mesh->coarser ? mesh->coarser->rows[0][$i] : state->b[$i])"},
                     {1, "($i > k ? $U[$i - 1u - k] : 0.5)"},
                     {2, "p[$I].x"},
                     {1, "p[$I].y", Serial},
                     {4, "f[$I]", Floats},
                     {2, "g[$I]", Floats},
                     {1, "t"},
                     {1, "u"},
                     {1, "local[$v % 8]", Wild},
                     {1, "sin(s)", Serial | Wild}};

const Rules places = {{12, "$T[$I]", Serial},        {4, "$T[$i]", Serial},
                      {1, "$A[$I]", Serial},         {1, "state->w[$I]", Serial},
                      {2, "p[$I].y", Serial},        {1, "p[$I].x", Serial},
                      {6, "g[$I]", Serial | Floats}, {2, "local[$v % 8]", Serial | Wild}};

const Rules expressions = {{8, "$R"},
                           {3, "0.3 * ($U[$i - 1] + $U[$i] * $U[$i + 1])"},
                           {2, "0.3 * ($U[$i + $d] - $U[$i - $d] * $U[$i + $d])"},
                           {1, "0.3 * ($U[2 * $i] * $U[2 * $i + 2] + $U[2 * $i + $d])"},
                           {1, "0.3 * ($U[n - $i] * $U[n - $i + $d] + $U[n - $i - 1])"},
                           {2,
                            "0.2 * ($U[$o * m + $i - 1] + $U[$o * m + $i + 1] * $U[$o * m + $i] + "
                            "$U[($o - 1) * m + $i] - $U[($o + 1) * m + $i])"},
                           {3, "0.3f * (f[$i - 1] * f[$i + $d] + f[$i])", Floats},
                           {5, "(0.5 * ($E) * ($E) + 0.3)", Room},
                           {4, "(0.6 * ($E) - 0.4 * ($E))", Room},
                           {1, "0.5 * ($E) / (2.5 + sin($R))", Room},
                           {1, "sqrt(1.1 + sin($E)) * 0.4", Room},
                           {1, "exp(-fabs(0.1 + $E))", Room},
                           {1, "fmax($E, 0.0$d1 + 0.7 * $R)", Room},
                           {2, "($C ? $E : $E)", Room},
                           {2, "(float)($E)", Room | Floats},
                           {1, "blend($E, &$A[$I])", Room | Wild},
                           {2, "fmax($R, $R)", Ties},
                           {2, "fmin(0.5, fmin($E, $R))", Room | Ties},
                           {2, "0.5 * fabs($R - $R)", Ties},
                           {1, "fmax(0, $E)", Room | Ties}};

const Rules conditions = {{5, "$R > 0.$d37"},   {2, "$R < -0.$d13"},     {2, "$v % 3 == 1"},
                          {2, "$v > $d"},       {1, "$i != $o"},         {1, "n > m"},
                          {2, "index[$v] < n"}, {1, "($C && $C)", Room}, {1, "($C || $C)", Room},
                          {4, "$R > $R", Ties}, {3, "$R <= 0", Ties}};

// $n is the counter of the loop that opens, and $L its body.
const Rules loops = {
    {10, "for (int $n = 0; $n < $N; ++$n) $L"},
    {4, "for (long $n = 1; $n < $N - 1; ++$n) $L"},
    {2, "for (int $n = $N; $n >= $d; --$n) $L"},
    {2, "for (int $n = $v; $n < $N; $n += $d) $L"},
    {1, "for (int $n = 0; $n <= $N; $n += 1 + m % 3) $L"},
    {1, "for (unsigned at = 0, trips = $N; at != trips; ++at) { int $n = at; $L }"},
    {1, "for (int $n = index[$v]; $n < index[$v + 1]; ++$n) $L"},
    {1, "for (int $n = 0; $n < mesh->order[$v]; ++$n) $L"},
    {1, "for (int $n = 0; $n < $N && $U[$n] < 0.9$d; ++$n) $L"},
    {1, "{ int $n = 0; do $L while (++$n < $N); }"},
    {1, "{ int $n = 0; while ($n < n && $U[$n] < 0.7$d) ++$n; for (; $n < m; ++$n) $L }"},
    {1, "{ int $n = 0; for (; $n < $N; ++$n) $L k = $n; }", Serial},
    {1, "for (double *at = $U, *end = at + $N; at != end; ++at) { int $n = end - at; "
        "s += 0.01 * at[0] * at[1]; $L }"}};

const Rules bounds = {{8, "n"}, {6, "m"}, {2, "$v"}, {1, "k"}, {1, "$d"}, {1, "37"}};
const Rules smallBounds = {{1, "$d"}, {1, "(n & 3)"}, {1, "(m & 7)"}};

// $P is a place to write. $Q is another, and $q repeats it.
const Rules statements = {
    {14, "$P = $E;"},
    {4, "$Q = 0.5 * $q + 0.5 * ($E);"},
    {3, "$P += 0.001 * ($E);"},
    {1, "$P = 0.25;"},
    {1, "$P = $R;"},
    {6, "s += 0.01 * ($E);"},
    {1, "s -= 0.01 * $R * $R;"},
    {2, "t = $E;"},
    {1, "t = 0.5 * t + 0.4 * ($E);"},
    {1, "{ double old = t; t = u; u = 0.5 * (old + $R); }", Serial},
    {1, "u = fmin(u, 0.99 * $R + 0.001);", Serial},
    {9, "$F", Shallow},
    {3, "if ($C) $B", Room},
    {2, "if ($C) $B else $B", Room},
    {1, "switch (index[$v] % 4) { case 0: $B case 1: $B break; case 3: $B }", Room},
    {2,
     "{ double v = $R; if (v > 0.6$d1) v = 0.3 / v; else if (v < -0.6$d1 || $C) v = $R * v; "
     "s += 0.01 * v * v * $R; }",
     Room},
    {2, "{ double v = 0.5 * $R * $R - 0.4 * $R; if (v * v < 0.0$d1) $P = exp(-v * v) * $R; }",
     Room},
    {1, "if ($C) for (int e = 0; e < (m & 7); ++e) s += 0.01 * sin($R * $U[e]);", Room},
    {2, "{ $M $P = 0.5 * scratch[$v % (m + 1)] * v; }", Room},
    {1, "if ($C) continue;", InLoop},
    {1, "if ($C) break;", InLoop | Serial},
    {1, "if ($R > 1e6) abort();"},
    {3, "{ double v = $R; if (v == 1) s += 0.01 * v * v; else s -= 0.01 * v; }", Ties},
    {3, "{ double v = $R, z = $R; t = v == z ? 0.5 * v * z : 0.3 * z; }", Ties},
    {3, "{ double v = $R, z = $R; t = 0.6 * (v > z ? v : z) - 0.3 * (v > z ? z : v); }", Ties},
    {3, "{ double v = $R, z = $R; t = 0.6 * fmax(v, z) - 0.3 * fmax(z, v); }", Ties},
    {3, "{ double v = $R; if (!SHORT_CUT(v == 0)) s += 0.01 * v * $U[$I]; }", Ties},
    {3,
     "{ double v = $R; if (!SHORT_CUT(v == 0)) for (int e = 0; e < m; ++e) $T[e] += 0.0001 * v * "
     "$U[e]; }",
     Serial | Ties},
    {2, "{ double v = $R; if (!SHORT_CUT(v == 0)) $Q += 0.001 * v * $R; }", Ties},
    {2, "{ double v = $R; if (!SHORT_CUT(v == 0)) w[k] += 0.001 * v * $R; }", Serial | Ties},
    {2, "{ double v = $R; if (!SHORT_CUT(v == 0)) { s += 0.01 * v * $R; t -= 0.001 * v; } }", Ties},
    {2,
     "{ double v = $R; if (!SHORT_CUT(v == 0)) s += 0.01 * v * $R; t = 0.5 * t + 0.4 * $R; "
     "if (!SHORT_CUT(v == 0)) $Q += 0.001 * v * $R; }",
     Ties},
    {2,
     "{ double v = $R, z = $R; if (!SHORT_CUT(v == 0) && !SHORT_CUT(z == 0)) s += 0.01 * v * z; }",
     Ties},
    {2, "{ double v = $R; if (!SHORT_CUT(v == 1)) for (int e = 0; e < m; ++e) $T[e] *= v; }",
     Serial | Ties},
    // The sign of a zero picks the slope of fabs, so both ways must give +0.
    {2, "{ double v = $R; $Q = SHORT_CUT(v == 0) ? 0 : 0.5 * v * $R + 0.0; }", Ties},
    {2,
     "for (int e = 0; e < m; ++e) { double v = $U[e]; if (SHORT_CUT(v == 0)) continue; "
     "for (int h = 0; h < n; ++h) $T[h] += 0.0001 * v * table[e + h]; }",
     Serial | Ties},
    {1, "p[$I] = p[$I];", Serial},
    {1, "{ struct particle q = p[$I]; q.z = $E; p[$I] = q; }", Serial},
    {1, "if ($C) k = $v;", Serial},
    {2, "if ($C) { double pair[2] = {$R, $R}; t = blend($R, pair); }", Room | Wild},
    {2, "index[$v] = $v;", Serial | Wild},
    {2, "if ($R > 0.9$d) return s + t;", Serial | Wild},
    {2, "if ($R > 0.8$d) goto done;", Serial | Wild},
    {3, "{ double *old = a; a = b; b = old; }", Serial | Wild},
    {2, "memmove(&$A[$I], &$A[$I], $N * sizeof(double));", Serial | Wild},
    {2, "memmove(&g[$I], &f[$I], $N * sizeof(float));", Serial | Wild | Floats},
    {1, "memcpy(local, &$A[$I], sizeof local);", Serial | Wild},
    {1, "memset(&$A[$I], 0, $N * sizeof(double));", Serial | Wild},
    {2, "memset(&$T[$I], 0, (1 + $d) * sizeof(double));", Serial},
    {1,
     "{ struct particle *at = &p[$I]; memset(at, 0, 2 * sizeof(double)); at->x += 0.5 * $R; at->y "
     "-= $R; }",
     Serial},
    {1, "memset(&g[$I], 0, 3 * sizeof(float));", Serial | Floats},
    {2,
     "{ double row[$N + 2]; int size = sizeof row / sizeof *row; for (int e = 0; e < size; ++e) "
     "row[e] = $U[e] * $R; $P = 0.5 * row[$v % size] * row[size - 1]; }",
     Wild}};

// $M fills a scratch array up to element m, and leaves a value v.
const Rules recurrences = {
    {3, "double scratch[MOST + 1], v = $R, rate = $R; "
        "for (int e = 0; e <= m; ++e) scratch[e] = v = 0.5 * v * rate + 0.3;"},
    {2, "double scratch[MOST + 1], v = $R; for (int e = 0; e <= m; ++e) "
        "scratch[e] = v = v > 0.$d1 ? v * coefficients[e + $d] : 0.5 * v * v + table[e] / 2;"},
    {2, "double scratch[MOST + 1], v = $R; "
        "for (int e = 0; e <= m; ++e) scratch[e] = v = 0.5 * v * $X + 0.3;"},
    {1,
     "double scratch[MOST + 1], v = $R; "
     "for (int e = 0; e <= m; ++e) scratch[e] = v * $U[e + $I]; "
     "for (int e = m; e > 0; --e) scratch[e - 1] = 0.5 * scratch[e] * scratch[e - 1] + 0.2 * v;"},
    {1, "double scratch[MOST + 1] = {0}, v = $R; "
        "for (int e = 0; e < mesh->order[$v] && v < 0.8$d; ++e) { v = 0.4 * (v * v + $X); "
        "if (v > 0.0$d1) scratch[e] = v * table[e]; }"}};

// Long loops of the plain kind that vectorises. $W is one of their statements, $Y one for a
// parallel loop, and $X an operand.
const Rules operands = {{4, "$U[e]"},
                        {3, "$U[e + $d]"},
                        {2, "$U[e - $d]"},
                        {2, "$U[e + 2$d]"},
                        {2, "$U[e + m]"},
                        {1, "$U[n * m - e]"},
                        {1, "$A[e]"},
                        {3, "$U[index[e]]"},
                        {1, "p[index[e + 1]].x"},
                        {3, "p[e].x"},
                        {2, "p[e + $d].z"},
                        {3, "coefficients[e + $d]"},
                        {1, "coefficients[mesh->order[e]]"},
                        {2, "table[e]"},
                        {2, "$U[mesh->order[e]]"},
                        {2, "$U[(unsigned)e + k]"},
                        {1, "$U[(int)(e + mesh->half + mesh->other_half - $d)]"},
                        {6, "f[e + $d]", Floats},
                        {2, "f[index[e]]", Floats},
                        {3, "($X * $X * 0.5)", Room},
                        {2, "($X / sqrt(2 + $U[e] * $U[e]))", Room},
                        {2, "($X > 0.$d1 ? $X : 0.5 * $X)", Room}};

const Rules sweeps = {
    {5, "w[e] = 0.3 * ($X * $X + $X);"},
    {3, "$T[e] = 0.3 * ($X * $X - $X);", Serial},
    {2, "w[e] = 0.5 * w[e] + 0.2 * $X * $X;"},
    {4, "g[e] = 0.5 * $X * $X;", Serial | Floats},
    {3, "s += 0.01 * $X * $X;"},
    {3, "{ double v = w[e] > 0.$d1 ? 0.5 * w[e] : -w[e]; w[e] = v < -0.$d3 ? 0.25 * v : v; }"},
    {3, "p[e].y = 0.3 * (p[e].x * p[e].z + p[e + 1].x * $X);"},
    {1, "if ($X > 0.$d1) state->w[e] = state->c[e] * $X;"},
    {1, "if (mesh->order[e] < 9) s += 0.01 * exp(-$X * $X);"},
    {2, "if ($X > 0.$d1) w[e] = 0.5 * $X * $X;"},
    {1, "if (index[e] < n) s += 0.01 * $X * $X;"},
    {1, "w[index[e]] += 0.001 * $X * $X;", Serial},
    {2, "if (e % 3) w[e] = 0.5 * $X * $X; else s += 0.01 * $X * $X;"},
    {2, "{ double v = $X * $X; if (e % 5 < 2) v *= $X; w[e] = 0.5 * v; s += 0.01 * v * $X; }"},
    {2, "{ double v = $X * $X; w[index[e]] += 0.001 * v * sqrt(2 + v); w[e + 1] -= 0.001 * v; }",
     Serial},
    {2,
     "{ double v = $X / (2 + $U[e] * $U[e]); if (m % 2) p[e].y = v; else w[index[e]] += 0.001 * v; "
     "}",
     Serial},
    {2, "{ double v = $X; if (v > 0.$d1) v *= $U[index[e]] / (2 + v * v); w[e] = 0.5 * v; }"},
    {2, "{ double v = $U[e]; w[e] = v * $U[e + (v > 0.$d1)] * $A[v < 0 ? e - $d : e + m]; }"},
    {3, "{ int at = e + $d, far = e; if ($X > 0.$d1) at = e - $d, far = e + m; double v = $U[at]; "
        "if (v > $A[far] + 0.01) v *= $U[far < n ? far : n] / (2 + v * v); w[e] = 0.5 * v; }"},
    {2, "w[e] = $X * *($U[e] > 0.$d1 ? &$A[e + $d] : $X < -0.$d3 ? &table[e] : &$U[e - 1]);"},
    {3, "if (index[e] < 2$d) w[e] = 0.3 * ($U[e - 1] * $U[e + 1] + $U[e] * $X);"},
    {3, "{ double v = $U[e]; if (e > $d) v *= $U[e - $d]; if (e % m < m - 1) v += $U[e + 1] * $X; "
        "w[e] = 0.4 * v; }"},
    {3, "if ($X > 0.$d1) w[e] = $U[e - 1] * $U[e] * $X; else s += 0.01 * $U[e + $d] * $U[e];"},
    {2, "w[e] = 0.9 * w[e] * $X;"},
    {3, "if (e % 64 < 3$d) w[e] = 0.5 * (w[e] + $U[e] * $U[e + 1] * $X);"},
    {3, "w[e] = 0.3 * (p[e].x * p[e].y * $X + p[e].z * p[e + $d].x - p[e].x * p[e].z);"},
    {2,
     "{ struct particle q = p[e]; q.x += 0.001 * $X; q.y += 0.001 * $X * $X; q.z -= 0.001 * $U[e]; "
     "p[e] = q; }",
     Serial},
    {1, "{ struct particle q = p[e]; q.x += 0.001 * q.y; q.y += 0.001 * $X; p[e + $d - 1] = q; }",
     Serial},
    {2, "{ w[e] = 0.1 * sin(0.1 * u * $U[e] * $U[e + 1]); u += 0.001 * $U[e]; }", Serial},
    {3, "{ double v = $X * $X; w[e] = 0.4 * (v - sin(t)); t = v; }", Serial},
    {3, "{ w[e] = 0.4 * $X * t; s += 0.01 * t * $X; t = $X; }", Serial},
    {2, "{ w[e] = 0.1 * (t * u + $X); t = u; u = $X; }", Serial},
    {2, "{ w[e] = 0.4 * t * $X; if ($X > 0.$d1) t = $X; }", Serial},
    {3, "{ c[-1] = $X; c[-$d] = 0.5 * $X * $X; w[e] = 0.5 * c[-1] * $X; s += 0.01 * c[-2]; }",
     Serial},
    {2, "{ if ($X > 0.$d1) w[-2] = $X; $T[e] = 0.5 * w[-2] * $X; w[-$d] = 0.5 * w[-1] * $X; }",
     Serial},
    {2, "{ p[k].y = $X; w[index[e]] += 0.001 * p[k].y * $U[(int)(9.3 * $X)]; t = p[k].y; }",
     Serial},
    {3,
     "{ double v = $U[index[e]] - $X; if (v > 0.$d1) v -= 0.5; else if (v < -0.$d3) v += u; "
     "if (v * v < 0.$d1) { v *= $X / (2 + v * v); w[k] += 0.001 * v; w[index[e]] -= 0.001 * v; } }",
     Serial},
    {2, "{ double v = $U[mesh->order[e]] * $X; if (v < 0.$d1 && e != k) "
        "s += 0.01 * v * table[mesh->order[index[e]]] * $X / (2 + v * v); }"},
    {3, "{ double v = $A[e]; int at = (int)(9.3 * v); $T[at] += 0.001 * (v - 0.1 * at) * $X; }",
     Serial},
    {3, "{ double v = w[e]; w[e] = 0.4 * (v + $U[(int)(9.3 * v) + $d] * $X); }"},
    {2,
     "{ double v = p[e].x; p[e + $d / 4].x = 0.5 * v * $U[index[(int)(9.3 * v) + 20]]; p[e].y = "
     "$U[(int)(9.3 * v * $X)]; }",
     Serial},
    {2, "u = fmin(u, 0.6 + 0.5 * $X * $X + 1e-5 * e);", Serial},
    {1, "t = $X;"}};

// Loops over rows, which may overlap, as $G. $J is a place in a row, and $V the statements there.
const Rules grids = {
    {4, "for (int i = 0; i < n; ++i) for (int e = 0; e < $N; ++e) { $V }"},
    {2, "for (int i = 0; i < 1$d; ++i) for (int e = 0; e < 1$d; ++e) { $V }"},
    {1, "for (int i = n; i > 0; --i) for (int e = 1; e < m; ++e) { $V }"},
    {1, "for (int i = 0; i < n; ++i) for (int e = i; e < m; ++e) { $V }"},
    {2, "for (int i = 0; i < n; ++i) { double s = 0; "
        "for (int e = 0; e < m; ++e) { $V s += 0.01 * $X; } u += 0.01 * sin(s); }"},
    {2, "for (int h = 0; h < m % 4; ++h) for (int i = 7 * h; i < 7 * h + n / 4; ++i) "
        "for (int e = 0; e < m; ++e) { $V }"}};

// Nests that tape less than they read, as $D. $m uses a scratch array, and $p does so in parallel.
const Rules nests = {
    {6, "for (int $n = 0; $n < n; ++$n) { $m }"},
    {2, "\n#pragma omp parallel for reduction(+ : s)\nfor (int $n = 0; $n < n; ++$n) { $p }"},
    {2, "for (int i = 0; i < n; ++i) for (int e = 0; e < m; ++e) { double v = $U[i] * $X - $X; "
        "if (v * v > 0.$d1) continue; w[i] += 0.001 * exp(-v * v) * $X; "
        "if ($X > 0.$d3) s += 0.01 * sin(v); }"},
    {3, "for (int h = 0; h < 2 + m % 2; ++h) for (int i = 0; i < n; ++i) for (int e = 0; e < m; "
        "++e) { "
        "if (h ? index[e] <= index[i] : e <= i) continue; double v = $U[h * m + i] - $U[index[h] * "
        "m + e - $d]; "
        "if (v * v < 0.$d1) w[i] += 0.001 * v * $A[e + $d] * $X; }"},
    {2, "for (int i = 0; i < n; ++i) { double v = 0; for (int e = 0; e < mesh->order[i]; ++e) "
        "v += 0.02 * mesh->rows[i][e] * $X * $U[mesh->columns[i][e]]; $T[i] = v; }"},
    {3, "for (int i = 0; i < n; ++i) for (int e = 0; e < n; ++e) "
        "s += 0.001 * $U[i * m + k] * $U[e * m + k] * $U[e * m + k] * $A[e * (MOST + 1) + $d];"},
    {1, "for (int h = 0; h < 2 + m % 2; ++h) { for (int i = 0; i < n; ++i) "
        "for (int e = 0; e < n; ++e) s += 0.001 * $U[i * m + h] * $U[e * m + h] * $U[e * m + h]; "
        "$U[$d * m + 1] = sin(s); }"},
    {2,
     "for (int i = 0; i < n; ++i) { for (int e = 0; e < m; ++e) w[i * m + e] = $U[i * m + e] * $X; "
     "for (int e = 0; e < m; ++e) s += 0.01 * w[i * m + e] * $U[i * m + e + m]; }"},
    {2, "for (int i = 0; i < n; ++i) { for (int e = 0; e < m; ++e) $T[$J] = 0.5 * $U[i + e] * $X; "
        "for (int e = 0; e < m; ++e) u += 0.001 * $T[i * m + e] * $T[$J] * $X; }"},
    {3, "{ double row[MOST + 2] = {0}; for (int i = 0; i < n; ++i) { "
        "for (int e = 0; e < m + 2; ++e) row[e] = 0.5 * $U[$J] * $X; "
        "for (int e = 0; e < m; ++e) { w[$J] = 0.4 * (row[e] * row[e + 2] + row[e + 1]); $l } } }"},
    {3, "{ double row[MOST + 2] = {0}; for (int e = 0; e < m + 2; ++e) row[e] = 0.5 * $X * $X; "
        "for (int e = 0; e < m; ++e) { s += 0.01 * row[e] * row[e + 2] * $X; $l } }"},
    {3, "{ long along = mesh->strides[m % 2], across = mesh->strides[2]; for (int i = 0; i < n; "
        "++i) for (int e = 0; e < m / 2; ++e) "
        "w[i * across + e * along] = $U[i * across + e * along] * $A[i * across + (e + 1) * along] "
        "* $X; }"},
    {3, "{ double *rows[MOST + 1]; for (int i = 0; i <= n; ++i) rows[i] = $U + mesh->order[i] * m; "
        "for (int i = 1; i < n; ++i) for (int e = 0; e < m; ++e) $T[i * m + e] = 0.5 * (rows[i - "
        "1][e] * rows[i][e + 1] + rows[i + 1][e] * $X); }"},
    {3, "for (int i = 1; i < n; ++i) for (int e = 0; e < m; ++e) "
        "w[i * m + e] = 0.4 * (w[(i - 1) * m + e] * $X + w[i * m + e + m] * w[$J]);"},
    {2, "for (int i = 1; i < n / 3; ++i) for (int e = 0; e < m; ++e) $T[3 * i * m + e] = "
        "0.4 * ($T[(3 * i - 1) * m + e] * $T[(3 * i + 1) * m + e] + $X);"},
    {2, "for (int i = k + 1; i < n; ++i) for (int e = $d; e < m; ++e) "
        "w[i * m + e] = 0.5 * (w[i * m + e] - w[k * m + e] * w[i * m + $d]);"},
    {2, "for (int i = 0; i < 2 + n % 3; ++i) for (int e = 1; e < m; ++e) $T[(i + 1) % 2 * m + e] = "
        "0.4 * ($T[i % 2 * m + e - 1] * $T[i % 2 * m + e + $d] + $X);"},
    {2, "for (int e = 0; e < n * m; ++e) { $W if (e == (k + $d) * m) break; $W }"},
    {2, "for (int e = 0; e < n * m; ++e) { int i = e / m, j = e % m; if ($X > 1e6 + j) abort(); "
        "w[i * (MOST + 1) + j] = $X * $U[j + $d] * $U[i]; }"},
    {2, "for (int e = 0; e < n * m; ++e) { double v = $X * $X - 1e-5 * e; t = v > t ? v : t; }"},
    {4, "for (int h = 0; h < 2 + m % 2; ++h) { for (int e = 0; e < (MOST + 1) * m + n + 4; ++e) "
        "hidden[e] = e % 97 < h || e >= n * m ? t * table[e] : $X; "
        "for (int i = 0; i < n; ++i) { int near[MOST + 1]; "
        "for (int e = 0; e <= m; ++e) near[e] = mesh->order[i + e]; $h "
        "for (int j = 0; j < 2 + m % 3 && j <= m; ++j) for (int e = 0; e < m; ++e) "
        "w[i * m + e] = 0.5 * w[i * m + e] + 0.4 * hidden[i * m + e] * hidden[near[j] * m + e]; } "
        "t = sin(w[$d]); }"},
    {6, "for (int e = 0; e < (MOST + 1) * m + n + 64; ++e) hidden[e] = e < n * m ? $X : t * "
        "table[e]; $a"},
    {2, "for (int e = 0; e < n * m; ++e) passive[e] = table[e + $d]; "
        "for (int e = 0; e < n * m; ++e) { hidden[e] = passive[e] * $X; $W } "
        "for (int e = 0; e < n * m; ++e) passive[e] *= -0.5; "
        "for (int e = 0; e < n * m; ++e) s += 0.01 * hidden[e] * passive[e] * $X;"}};

// $z goes over slices of one array, which may overlap, or hands arrays to a kernel. $x is the
// distance between two slices.
const Rules slices = {
    {3,
     "{ int far = $x; for (int e = 0; e < n / 4 * m; ++e) { w[e] = 0.4 * ($U[e] * $U[e + far + $d] "
     "+ $U[e + 2 * far] * $X); if ($X > 0.$d1) s += 0.01 * $U[e + far] * $U[e + 3 * far]; } }"},
    {3,
     "{ int far = $x; for (int e = 0; e < n / 4 * m; ++e) { $T[e + far] = 0.5 * $U[e + far] * $X; "
     "$T[e] = 0.5 * $U[e] * $U[e + 2 * far]; } }"},
    {3, "{ int far = $x, part = n / 4 * m;\n#pragma omp parallel for schedule($K)\n"
        "for (int e = 0; e < part; ++e) { w[e] = $U[e] * $U[e + far] * $U[e + 2 * far - $d]; "
        "w[e + part] = 0.5 * $U[e + far + 1] * $X; } }"},
    {3,
     "{ int rows = n / 8 + 2;\n#pragma omp parallel for schedule($K)\nfor (int j = 1; j < rows - "
     "1; ++j) "
     "for (int i = 1; i < 2 + m % 4; ++i) for (int e = 0; e < m; ++e) { int at = (i * rows + j) * "
     "m + e; "
     "w[at] = 0.3 * ($U[at - rows * m] * $U[at + rows * m] + $U[at - m] * $U[at + $d] * $X); } }"},
    {4,
     "for (int h = 0; h < 2 + m % 2; ++h) { double row[MOST + 8] = {0}, sums[MOST] = {0}; "
     "for (int e = 0; e < m + 4; ++e) row[e] = 0.5 * $U[e + h] * $X; for (int i = 0; i < n; ++i) { "
     "if (i % $d) for (int e = 0; e < MOST; ++e) sums[e] += 0.01 * row[e + $d] * sin(row[e] * "
     "$U[i]); "
     "for (int e = m; e > 0; --e) { s += 0.001 * row[e] * row[e - 1] * $U[i + $d]; $l } } "
     "for (int e = 0; e < m; ++e) w[h * m + e] = sums[e] * sums[e]; }"},
    {2, "combine($T, $T, $A, n * m); combine($T, $U, $T, $N); combine($T, $A + $d, $T, n);"},
    {3, "{ for (int e = 0; e < n * m + 64; ++e) passive[e] = table[e + $d]; const double *held[] = "
        "{$y}; apply($T, $y, held, $y[$d], n * m); apply(w, $y, held, "
        "0.5, $N); }"},
    {3, "for (int step = 0; step < 2 + m % 2; ++step) { const double *held[] = {$y}; "
        "for (int e = 0; e < n * m + 64; ++e) passive[e] = table[e + step]; "
        "apply_twice(w, $y, held, $y[step], m); $T[step] = sin(w[$d]); }"},
    {3, "for (int turn = 0; turn < 3; ++turn) { double *x = turn == 1 ? w : $U, *y = turn == 2 ? w "
        ": $U + $d;\n"
        "#pragma omp parallel for schedule($K)\nfor (int e = 0; e < n * m; ++e) w[e] = 0.5 * x[e] "
        "* y[e] + 0.4 * x[e]; }"},
    {4,
     "\n#pragma omp parallel for schedule($K)\nfor (int i = 0; i < n; ++i) { "
     "double in[m + 32], out[MOST + 32] = {0}; const double *held[] = {$d > 1 ? in : i % 2 ? out : "
     "$U}; "
     "memset(in, 0, sizeof in); for (int e = 0; e < m; ++e) in[e] = $U[e * n + i]; "
     "for (int h = 0; h < 2; ++h) { apply(out, in, held, $U[i], m); memcpy(in, out, $d * sizeof "
     "*in); } "
     "for (int e = 0; e < m; ++e) w[e * n + i] = 0.5 * w[e * n + i] + out[e] * $U[e * n + i]; }"},
    {3,
     "\n#pragma omp parallel for schedule($K)\nfor (int i = 0; i < n; ++i) { "
     "double *own = (double *)calloc(MOST + 2, sizeof(double)), *from = i % $d ? own : $U; "
     "combine(own, $U + i, own, m); combine(own, own, table, m); combine(w + i * m, own, from, m); "
     "free(own); }"}};
// $y is an operand of a kernel, which may be passive, constant, both or neither.
const Rules kernelOperands = {
    {3, "$U"}, {2, "table"}, {2, "passive"}, {1, "coefficients"}, {1, "(k % 2 ? table : $U)"}};
const Rules distances = {{3, "n / 4 * m"}, {1, "n / 8 * m"}, {1, "m"}, {1, "400"}, {1, "k % 2"}};

// $t is a nest that reads the rows of one table, and writes those of another, which lie apart. $r
// fills the two tables, and $u is a statement of the nest.
const Rules tableNests = {
    {4, "$r for (int i = 1; i < n; ++i) for (int e = 0; e < m / 2; ++e) { $u }"},
    {4, "$r\n#pragma omp parallel for reduction(+ : s) schedule($K)\n"
        "for (int i = 1; i < n; ++i) for (int e = 0; e < m / 2; ++e) { $u }"},
    {2, "$r for (int i = 1; i < n; ++i) for (int e = 0; e < m / 2; ++e) { $u $u }"},
    {2, "$r planes[0] = read_rows, planes[1] = read_rows + 1; for (int h = 0; h < 1 + m % 2; ++h) "
        "for (int i = 1; i < n; ++i) for (int e = 0; e < m / 2; ++e) "
        "written_rows[i][e] = 0.4 * (planes[h][i][e] * planes[h][i - 1][e + 1] + "
        "written_rows[i][e]);"},
    {2, "$r for (int e = 0; e < n * m; ++e) { int i = mesh->order[e] % (n + 1); "
        "double v = read_rows[i][0] * read_rows[i][2] * $X; written_rows[i][1] += 0.001 * v; }"}};
const Rules tableLayouts = {
    {4, "for (int i = 0; i <= n; ++i) read_rows[i] = $U + i * m, written_rows[i] = w + i * m;"},
    {1,
     "for (int i = 0; i <= n; ++i) read_rows[i] = $U + i * m, written_rows[i] = w + (n - i) * m;"},
    {2, "for (int i = 0; i <= n; ++i) read_rows[i] = $U + mesh->order[i] * $d, written_rows[i] = w "
        "+ i * m;"},
    {1, "for (int i = 0; i <= n; ++i) read_rows[i] = (i % 2 ? $U : table) + i * m, written_rows[i] "
        "= w + i * m;"}};
const Rules tableStatements = {
    {4, "written_rows[i][e] = 0.3 * (read_rows[i - 1][e] * read_rows[i][e + 1] + read_rows[i + "
        "1][e] * read_rows[i][e - 1]);"},
    {2, "written_rows[i][e] = 0.5 * written_rows[i][e] * read_rows[i][e] + 0.3 * $U[e + $d];"},
    {2, "written_rows[i][e] += 0.01 * read_rows[i][e] * read_rows[i - 1][e + $d];"},
    {1, "written_rows[i][e + 1] = 0.5 * written_rows[i][e + 1] * read_rows[i][0];"},
    {2, "if (read_rows[i][e] > 0.$d1) written_rows[i][e] = read_rows[i + 1][e] * read_rows[i][e];"},
    {2, "s += 0.01 * read_rows[i][e] * $U[index[i + e]];"}};

// $a reads an array at places that reals decide. $b is the body of such a loop.
const Rules lookUps = {
    {3, "for (int e = 0; e < n * m; ++e) { $b }"},
    {1, "for (int e = 0; e < n * m; ++e) { $b hidden[$d * e % 64] *= 0.9; }"},
    {2, "for (int i = 0; i < n; ++i) { int at = (int)(8.3 * (1 + sin($U[i]))); for (int e = 0; e < "
        "m; ++e) "
        "w[i * m + e] = 0.4 * (hidden[at + e] * hidden[at + e + 1] + $X); }"},
    {3, "\n#pragma omp parallel for reduction(+ : s)\nfor (int e = 0; e < n * m; ++e) { $b }"},
    {2, "\n#pragma omp parallel for\nfor (int i = 0; i < n; ++i) { int at = (int)(8.3 * (1 + "
        "sin($U[i]))); "
        "for (int e = 0; e < m; ++e) w[i * m + e] = 0.4 * (hidden[at + e] * hidden[at + e + 1] + "
        "$U[e + $d] / sqrt(2 + hidden[e])); }"}};
const Rules lookUpStatements = {
    {3, "double v = $X, z = hidden[(int)(9.3 * v) + 32]; w[e] = z * $X / sqrt(2 + v * z * z * v);"},
    {2, "double v = $X; if (v > 0.$d1) w[e] = hidden[index[e]] * hidden[e] / (2 + v * v);"},
    {1, "double v = $X; w[e] = v / (2 + v * v); s += 0.01 * coefficients[(int)(9.3 * v)] * v;"}};

// $l is what else a loop does to the local array that it reads.
const Rules localChanges = {{6, ""},
                            {1, "row[e] *= 0.5;"},
                            {1, "row[e + 1] = 0.5 * $X;"},
                            {1, "if (e == k) memset(row, 0, k * sizeof *row);"}};

// $h is what else a loop over cells does, which may write the array that its inner loops read.
const Rules cellChanges = {{4, ""},
                           {1, "$T[i] = 0.5 * hidden[i + $d];"},
                           {2, "if (getpid() == 0) abort();"},
                           {1, "hidden[near[0] * m + $d] *= -0.5;"},
                           {1, "memset(hidden + near[m] * m, 0, (m & 3) * sizeof *hidden);"},
                           {1, "(index[i] < n ? hidden : passive)[i * m] = 0.25;"}};

const Rules cells = {{5, "i * m + e"}, {2, "i * m + e + $d"}, {2, "i * 20 + e"},
                     {1, "i * n + e"}, {1, "i + e"},          {1, "index[i] * m + e"}};

const Rules rowStatements = {{3, "$T[$J] = 0.5 * $X * $U[$J];"},
                             {2, "$T[i * m + e] = 0.5 * $T[$J] * $X;"},
                             {1, "$T[$J] = 0.5 * $X * $X; $T[$J] *= $X;"}};

// $H calls a function of its own, and $O is the body of a parallel loop. Where the schedule $K
// leaves to chance which iterations share a thread, $k keeps t from passing between them.
const Rules phases = {
    {12, "$F"},
    {2, "$S"},
    {8, "$G"},
    {14, "$D"},
    {5, "$z"},
    {4, "$t"},
    {1, "for (int i = 0; i <= n; ++i) read_rows[i] = $U + i * m, written_rows[i] = $U + i * m + $d "
        "* m / 4; "
        "for (int i = 1; i < n; ++i) for (int e = 0; e < m / 2; ++e) { $u }"},
    {3, "for (int e = 0; e < n * m; ++e) { double v = $U[e] * $U[e]; if (e % 3) v *= $U[e + $d]; "
        "w[e] = v; $T[e] = $U[e] * v; }"},
    {4, "for (int e = 0; e < n * m; ++e) { $W }"},
    {4, "for (int e = 0; e < n * m; ++e) { $W $W $W }"},
    {1, "for (int e = n * m; e > 0; --e) { $W $W }"},
    {2, "\n#pragma omp parallel for reduction(+ : s) firstprivate(t) schedule($K)\n"
        "for (int e = 0; e < n * m; ++e) { $k $Y $Y }"},
    {3, "for (int step = 0; step < 2 + m % 3; ++step) { $F double *old = a; a = b; b = old; }"},
    {1, "for (int step = 0; step < 2 + n % 2; ++step) { $F $F }"},
    {4, "for (int step = 0; step < 2 + n % 2; ++step) { for (int e = 0; e < n * m; ++e) { $W $W } "
        "$U[step * m + $d] = sin(s + t); }"},
    {3, "for (int step = 0; step < 2 + n % 2; ++step) { $D $U[step * m + $d] = sin(s + u); }"},
    {2, "t = sin($H);", Outermost},
    {1, "for (int step = 0; step < m % 4; ++step) s += $H;", Outermost},
    {3, "\n#pragma omp parallel for reduction(+ : s) firstprivate(t) schedule($K)\n"
        "for (int $n = 0; $n < n; ++$n) { $k $O }"}};

const Rules schedules = {{3, "static"}, {1, "static, 2"}, {1, "dynamic, 3"}};
const Rules ownPlaces = {{1, "w[i0]"}, {2, "w[i0 * (MOST + 1) + $i]"}, {1, "p[i0].y"}};
const Rules inlining = {{1, ""}, {1, "__attribute__((noinline)) "}};

constexpr std::string_view Prologue = R"(#include "state.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef SHORT_CUT
#define SHORT_CUT(condition) (condition)
#endif

/* No state leads to these, so ebb can prove that they are passive, constant, both or neither. */
double coefficients_with_margin[LENGTH];
#define coefficients (coefficients_with_margin + MARGIN)
static double *table, passive[LENGTH], hidden[LENGTH];
static double *read_rows[MOST + 2], *written_rows[MOST + 2], **planes[2];
static struct mesh {
  unsigned half, other_half; /* their sum wraps round to zero */
  long strides[3];
  int *order, *columns[MOST + 1];
  double *rows[MOST + 1];
  struct mesh *coarser;
} *mesh;

__attribute__((constructor)) static void fill_tables(void) {
  table = (double *)malloc(LENGTH * sizeof(double)) + MARGIN;
  mesh = (struct mesh *)calloc(1, sizeof *mesh);
  mesh->half = mesh->other_half = 1u << 31;
  mesh->strides[0] = 1, mesh->strides[1] = 2, mesh->strides[2] = MOST;
  mesh->order = (int *)malloc(LENGTH * sizeof(int));
  for (int i = 0; i < LENGTH; ++i) {
    table[i - MARGIN] = (i * 37 % 101 - 50) / 64.0 + 1 / 1024.0;
    mesh->order[i] = (i * i / 5 + 11 * i) % (MOST + 1);
  }
  for (int i = 0; i <= MOST; ++i) {
    mesh->rows[i] = table + 17 * i % (MOST + 1) * MOST;
    mesh->columns[i] = mesh->order + 5 * i;
  }
}

__attribute__((noinline)) static double blend(double x, const double *y) {
  return 0.3 * (x * y[0] + y[1]);
}

__attribute__((noinline)) static void combine(double *to, const double *x, const double *y, int count) {
  for (int e = 0; e < count; ++e)
    to[e] = 0.4 * (x[e] * y[e] + x[e] - y[e + 1] / 2);
}

/* These are too long to be inlined. */
#define TERMS(k) (x[e + k] * y[0][e] - scale * x[e] * y[0][e + k] + x[e + k + 1] * y[0][e + k + 2])
__attribute__((noinline)) static void apply(double *to, const double *x, const double **y, double scale, int count) {
  for (int e = 0; e < count; ++e)
    to[e] = 0.03 * (TERMS(1) + TERMS(4) + TERMS(7) + TERMS(10) + TERMS(13) + TERMS(16) +
                    TERMS(19) + TERMS(22) + TERMS(25) + TERMS(28));
}

__attribute__((noinline)) static void apply_twice(double *to, const double *x, const double **y, double scale, int count) {
  apply(to, x, y, scale, count);
  for (int e = 0; e < count; ++e)
    to[e] = 0.5 * to[e] + 0.02 * (TERMS(2) + TERMS(5) + TERMS(8) + TERMS(11) + TERMS(14) + TERMS(17));
  apply(to + count, *y, &x, to[0], count);
}
)";

constexpr std::string_view Body = R"({
int n = state->n, m = state->m, k = n / 2, *index = state->index;
double *w = state->w, s = 0, t = a[0], u = 0.5, local[8] = {b[1], c[2]};
float *f = state->f, *g = state->g;
struct particle *p = state->p;
$Z
done: return s + t * u + local[k % 8];
}
)";

class Generator {
public:
  Generator(unsigned seed, bool ties) : random(seed), name("random" + std::to_string(seed)) {
    place.has = Serial | Outermost | (ties ? Ties : below(4) == 0 ? Floats : 0U);
  }

  bool usesFloats() const { return place.has & Floats; }

  std::string objective() {
    std::string body = expand(Body);
    return helpers + "static double " + name +
           "(void *context) {\nconst struct state *state = (struct state *)context;\n"
           "double *a = state->a, *b = state->b, *c = state->c;\n" +
           body + "}\n";
  }

private:
  /// Where the text under way stands. A symbol's changes to it end with the symbol.
  struct Place {
    unsigned has = 0;
    int loops = 0, nesting = 0;
    std::string written = "a", read = "b";
    /// Unless the text is serial, the only place that it writes.
    std::string_view own = {};
  };

  unsigned below(unsigned limit) { return random() % limit; }

  std::string_view choose(const Rules &rules) {
    unsigned has = place.has | (place.nesting < 3 ? Room : 0U) |
                   (place.loops < 3 && place.nesting < 3 ? Shallow : 0U);
    std::vector<std::string_view> urn;
    for (const Rule &rule : rules)
      if ((rule.needs & ~has) == 0)
        urn.insert(urn.end(), rule.weight, rule.text);
    return urn[below(urn.size())];
  }

  std::string expand(std::string_view text) {
    std::string result;
    for (size_t at = 0; at < text.size(); ++at) {
      if (text[at] != '$') {
        result += text[at];
        continue;
      }
      Place outer = place;
      result += symbol(text[++at]);
      place = outer;
    }
    return result;
  }

  std::string any(const Rules &rules) { return expand(choose(rules)); }

  std::string nested(const Rules &rules) {
    std::string_view text = choose(rules);
    ++place.nesting;
    return expand(text);
  }

  static std::string counter(int level) { return level < 0 ? "k" : "i" + std::to_string(level); }

  std::string block() {
    std::string text = "{\n";
    for (unsigned count = 1 + below(5) / 2; count; --count)
      text += any(statements) + "\n";
    return text + "}\n";
  }

  std::string loopBody(unsigned gained) {
    ++place.loops;
    place.has = (place.has | gained) & ~Outermost;
    return block();
  }

  std::string phaseList() {
    if (small) {
      place.has &= ~Serial;
      place.own = "local[$v % 8]";
      return expand("$S $F $S");
    }
    std::string text;
    for (unsigned count = place.has & Outermost ? 1 + below(2) : 1; count; --count) {
      place.has = (place.has & ~Wild) | (below(4) == 0 ? Wild : 0U);
      place.written = any(arrays);
      do
        place.read = std::string(1, "abc"[below(3)]);
      while (place.read == place.written);
      text += any(phases) + "\n";
    }
    return text;
  }

  std::string helperCall() {
    place.has &= ~Outermost;
    std::string helper = name + "_helper" + std::to_string(helperCount++);
    helpers += any(inlining) + "static double " + helper +
               "(const struct state *state, double *a, double *b, double *c) ";
    helpers += expand(Body);
    place.has &= ~Serial; // keeps w apart from the others
    return helper + expand("(state, $A, $A + $d, $A)");
  }

  std::string target() { return place.own.empty() ? any(places) : expand(place.own); }

  std::string symbol(char letter) {
    switch (letter) {
    case 'd':
      return std::to_string(1 + below(4));
    case 'n':
      return counter(place.loops);
    case 'i':
      return counter(place.loops - 1);
    case 'o':
      return counter(place.loops - 2);
    case 'v':
      return counter(place.loops ? static_cast<int>(below(place.loops)) : -1);
    case 'T':
      return place.written;
    case 'U':
      return place.read;
    case 'A':
      return any(arrays);
    case 'K':
      return lastSchedule = any(schedules);
    case 'k':
      return lastSchedule.starts_with("static") ? "" : "t = 0.5 * u;";
    case 'N':
      return any(small ? smallBounds : bounds);
    case 'I':
      return nested(indices);
    case 'R':
      return nested(reads);
    case 'C':
      return nested(conditions);
    case 'E':
      return nested(expressions);
    case 'S':
      return any(statements);
    case 'F':
      return any(loops);
    case 'G':
      return any(grids);
    case 'D':
      return any(nests);
    case 'M':
      return nested(recurrences);
    case 'p':
      place.has &= ~Serial;
      [[fallthrough]];
    case 'm':
      return ++place.loops, expand("$M w[$i] = 0.5 * scratch[m] * v; "
                                   "for (int e = 0; e < m; ++e) s += 0.001 * scratch[e] * v;");
    case 'z':
      return any(slices);
    case 't':
      return any(tableNests);
    case 'r':
      return any(tableLayouts);
    case 'u':
      return any(tableStatements);
    case 'y':
      return any(kernelOperands);
    case 'x':
      return any(distances);
    case 'a':
      return any(lookUps);
    case 'b':
      return any(lookUpStatements);
    case 'l':
      return any(localChanges);
    case 'h':
      return any(cellChanges);
    case 'J':
      return any(cells);
    case 'V':
      return any(rowStatements);
    case 'X':
      return nested(operands);
    case 'W':
      return any(sweeps);
    case 'Y':
      return place.has &= ~Serial, any(sweeps);
    case 'P':
      return target();
    case 'Q':
      return lastTarget = target();
    case 'q':
      return lastTarget;
    case 'B':
      return ++place.nesting, block();
    case 'L':
      return loopBody(InLoop);
    case 'Z':
      return phaseList();
    case 'H':
      return helperCall();
    case 'O':
      place.has &= ~Serial;
      place.own = choose(ownPlaces);
      return loopBody(0);
    default:
      std::abort();
    }
  }

  std::mt19937 random;
  std::string name, helpers, lastTarget, lastSchedule;
  int helperCount = 0;
  /// A small kernel writes only local variables, in short loops, and so may do without the mirror.
  const bool small = below(6) == 0;
  Place place;
};

} // namespace

int main(int argc, char **argv) {
  const bool ties = argc == 4 && argv[3] == std::string_view("--ties");
  if (argc != 3 + ties)
    return std::fputs("usage: generate FIRST COUNT [--ties]\n", stderr), 2;
  std::string text(Prologue), table = "const struct random_objective random_objectives[] = {\n";
  for (int seed = std::atoi(argv[1]), end = seed + std::atoi(argv[2]); seed < end; ++seed) {
    Generator generator(seed, ties);
    text += "\n" + generator.objective();
    table += "{" + std::to_string(seed) + ", random" + std::to_string(seed) +
             (generator.usesFloats() ? ", true},\n" : ", false},\n");
  }
  std::printf("%s\n%s{0}};\n", text.c_str(), table.c_str());
}
