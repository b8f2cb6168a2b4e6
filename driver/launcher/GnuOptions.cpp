//===- GnuOptions.cpp - What becomes of each of GCC's options -------------===//
//
// A row lists shell patterns. The first row that matches counts, and those of the option's own
// compiler come before the common ones. In a pattern, "-f?" stands for both "-f" and "-fno-".
// Parentheses mark the end of an option, which the translation repeats in place of its "$".
//
// No pattern may be so wide that it drops an option which changes the meaning of a correct program.
// An option without a row goes to the compiler, which rejects what it does not know.
//
//===----------------------------------------------------------------------===//

#include "driver/launcher/GnuOptions.h"

#include <algorithm>
#include <fnmatch.h>
#include <span>
#include <string_view>

namespace ebb::launcher {
namespace {

using enum Action;

struct Row {
  std::string_view Patterns;
  Action What = Translate;
  std::string_view Text = {};
};

/// A row of options that a correct program does not need.
constexpr Row drop(std::string_view Patterns) { return {Patterns}; }

// clang-format off
constexpr Row Common[] = {
    {"-O[4-9] -O[1-9][0-9]", Translate, "-O3"},
    {"-mcpu=(*)", Translate, "-mtune=$"},
    {"-dumpfullversion", Translate, "-dumpversion"},
    // LLVM's code needs libomp, which serves gcc's objects too. Two runtimes would have two teams.
    {"-lgomp */libgomp.so", Translate, "-fopenmp"},
    // The program's Fortran is now flang's, but that of its libraries may still be gfortran's.
    {"-lgfortran", Translate, "<flang-runtime> -lgfortran"},

    // GCC's optimisers. LLVM has its own.
    drop("-f?tree-* -f?ipa-* -f?ira-* -f?lra-* -f?sched* -f?sel-sched* -f?selective-scheduling* "
         "-f?modulo-sched* -f?gcse* -f?cse-* -f?rerun-* -f?graphite* -f?loop-* -f?move-loop-* "
         "-f?split-loops -f?split-paths -f?split-ivs-in-unroller -f?split-wide-types* "
         "-f?unroll-all-loops -f?peel-loops -f?unswitch-loops -f?prefetch-loop-arrays "
         "-f?variable-expansion-in-unroller -f?predictive-commoning -f?ivopts -f?vect-cost-model* "
         "-fsimd-cost-model=* -f?version-loops-for-strides -f?aggressive-loop-optimizations "
         "-f?unsafe-loop-optimizations -f?expensive-optimizations -f?strength-reduce "
         "-f?inline-limit* -f?inline-small-functions -f?inline-functions-called-once "
         "-f?early-inlining -f?partial-inlining -f?indirect-inlining -f?default-inline "
         "-f?devirtualize* -f?rename-registers -f?web -f?regmove -f?caller-saves -f?defer-pop "
         "-f?cprop-registers -f?forward-propagate -f?peephole* -f?if-conversion* -f?crossjumping "
         "-f?thread-jumps -f?tracer -f?reorder-* -f?toplevel-reorder -f?unit-at-a-time "
         "-f?guess-branch-probability -f?branch-count-reg -f?code-hoisting -f?store-merging "
         "-f?shrink-wrap* -f?dce -f?dse -f?lifetime-dse* -f?merge-constants -f?conserve-stack "
         "-f?isolate-erroneous-paths-* -f?allow-store-data-races -fargument-*alias* "
         "-f?align-jumps* -f?align-labels* -f?align-loops -f?whole-program -fstack-reuse=* "
         "-f?allocation-dce -f?auto-inc-dec -f?bit-tests -f?compare-elim -f?function-cse -f?ree "
         "-f?ssa-* -f?hoist-adjacent-loads -f?live-range-shrinkage -f?optimize-strlen -f?vpt "
         "-f?branch-probabilities -f?profile-correction -f?profile-partial-training "
         "-f?unconstrained-commons -f?gnu-unique --param*"),
    drop("-mtune=intel -mprefer-avx128 -m*avx256-split-unaligned-* -m*accumulate-outgoing-args "
         "-m*push-args -m*align-stringops -minline-stringops-dynamically -mstringop-strategy=* "
         "-malign-data=* -mbranch-cost=* -mveclibabi=* -m*fancy-math-387"),
    // What holds on x86-64 anyway. To clang, -malign-double would also misalign long doubles.
    drop("-m64 -mfpmath=sse -mieee-fp -malign-double -m128bit-long-double -mpc80"),
    // What ebb settles: the objects hold bitcode alone, and the code is position-independent.
    drop("-f?lto -flto=* -flto-* -f?fat-lto-objects -f?use-linker-plugin -fno-pie -fno-PIE "
         "-fno-pic -fno-PIC -no-pie -nopie -specs=*pie-compile.specs -specs=*pie-link.specs "
         "-specs=*/redhat-hardened-* -specs=*/redhat-annobin-*"),
    // GCC's reports on its work.
    drop("-fopt-info* -fdump-* -f?analyzer* -f?var-tracking* -fmax-errors=* -fmem-report "
         "-f?diagnostics-show-caret -fdiagnostics-urls=* -fdiagnostics-plain-output "
         "-ftrack-macro-expansion* -f?canonical-system-headers"),

    {"-fopenacc", Warn, "OpenACC's directives are comments, so their loops run on one core"},
    drop("-fno-openacc -fopenacc-dim=* -foffload=disable"),
    {"-fsignaling-nans", Warn, "the optimiser may remove an operation that would signal"},
    drop("-fno-signaling-nans -fno-trapv"),

    {"-static", Refuse,
     "derivatives live in a mirror of the address space, which needs a dynamically linked program; "
     "remove the option, and name the archive of each library that must be static"},
    {"-r", Refuse,
     "derivatives are made at the final link, from the whole program; collect the objects with "
     "`ar` instead"},
    {"-m16 -m32 -mx32", Refuse, "ebb runs on x86-64 alone; build for 64 bits"},
    {"-mfpmath=* -mpc32 -mpc64", Refuse,
     "LLVM computes floats and doubles in their own precision, and not in the x87's; remove the "
     "option, and use a longer type where the digits matter"},
    {"-specs=*", Refuse, "LLVM reads no spec file; put the file's options on the command line"},
};

constexpr Row Clang[] = {
    {"-Ofast", Translate, "-O3 -ffast-math"},
    {"-fsingle-precision-constant", Translate, "-Xclang -cl-single-precision-constant"},
    {"-fconstexpr-ops-limit=(*)", Translate, "-fconstexpr-steps=$"},
    {"-mabm", Translate, "-mlzcnt -mpopcnt"},
    // clang rounds at each assignment anyway.
    drop("-f?float-store -fno-single-precision-constant"),
    // What clang accepts without being asked, or else rejects by name.
    drop("-fconcepts -fconcepts-diagnostics-depth=* -fext-numeric-literals "
         "-fconstexpr-loop-limit=* -f?keep-inline-functions"),

    {"-funsigned-bitfields -fno-signed-bitfields", Refuse,
     "to clang a plain bit-field is signed; declare those fields unsigned"},
    {"-fnon-call-exceptions", Refuse,
     "clang cannot throw from a signal handler; compile the files that do so without ebb"},
};

constexpr Row Flang[] = {
    {"-Og", Translate, "-O1"},
    {"-Os -Oz", Translate, "-O2"},
    {"-ggdb0", Translate, "-g0"},
    {"-g[23] -ggdb -ggdb[1-3] -gdwarf -gdwarf-[2-5]", Translate, "-g"},
    {"-xf77", Translate, "-ffixed-form -x f95"},
    {"-xf77-cpp-input", Translate, "-ffixed-form -cpp -x f95-cpp-input"},
    {"-xf95-cpp-input", Translate, "-cpp -x f95-cpp-input"},
    {"-isystem(*) -idirafter(*) -iquote(*) -fintrinsic-modules-path=(*)", Translate, "-I$"},
    {"-fdec", Translate, "-fxor-operator"},
    {"-fmax-stack-var-size=0", Translate, "-fno-automatic"},
    {"-finit-local-zero -finit-real=zero -finit-integer=0 -finit-logical=false -finit-character=0",
     Translate, "<zero-locals>"},
    {"-ffloat-store -ffp-contract=on -mno-fused-madd", Translate, "-ffp-contract=off"},
    {"-fno-finite-math-only", Translate, "-fhonor-infinities -fhonor-nans"},
    {"-fno-unsafe-math-optimizations", Translate,
     "-fno-associative-math -fno-reciprocal-math -fno-approx-func -fsigned-zeros"},

    // Instruction sets, which only flang's front end takes one by one.
    drop("-msse2avx -m*avx256-split-unaligned-*"),
    {"-msse4", Translate, "-Xflang -target-feature -Xflang +sse4.2"},
    {"-mno-sse4", Translate, "-Xflang -target-feature -Xflang -sse4.1"},
    {"-m(sse*) -m(ssse3) -m(avx*) -m(fma) -m(fma4) -m(f16c) -m(bmi*) -m(popcnt) -m(lzcnt) -m(mmx)",
     Translate, "-Xflang -target-feature -Xflang +$"},
    {"-mno-(sse[34]*) -mno-(ssse3) -mno-(avx*) -mno-(fma) -mno-(fma4) -mno-(f16c) -mno-(bmi*)",
     Translate, "-Xflang -target-feature -Xflang -$"},

    // The options of the linker and the preprocessor, which gfortran passes on and flang does not.
    {"-s", Translate, "-Wl,-s"},
    {"-z(*)", Translate, "-Wl,-z,$"},
    {"-Xlinker(*)", Translate, "-Wl,$"},
    {"-Wl,(*)", Translate, "-Wl,$"},
    drop("-Wp,*_FORTIFY_SOURCE*"),
    {"-Wp,*,-[DUI]*", Refuse, "flang has no separate preprocessor; give each option by itself"},
    {"-Wp,(-[DUI]*)", Translate, "$"},
    drop("-pie -static-libgfortran -static-libquadmath -static-libgcc -static-libstdc++ "
         "-shared-libgcc"),

    // What flang accepts without being asked, or else rejects by name.
    drop("-std=* -ffree-line-length-* -f?allow-argument-mismatch -f?allow-invalid-boz "
         "-f?range-check -f?cray-pointer -f?dollar-ok -f?all-intrinsics -fno-dec -f?dec-* "
         "-fallow-leading-underscore -fmax-identifier-length=* -fmax-array-constructor=* "
         "-fcoarray=none -fcoarray=single -f?preprocessed -traditional -traditional-cpp -nostdinc "
         "-undef"),
    // What it does anyway.
    drop("-f?recursive -fautomatic -fmax-stack-var-size=* -f?realloc-lhs -fsign-zero "
         "-falign-commons -fpad-source -fd-lines-as-comments -frecord-marker=4 -f?protect-parens "
         "-fno-second-underscore -fno-f2c -fno-default-* -fno-init-local-zero -f?init-derived "
         "-fno-pack-derived -fno-short-enums -fno-module-private -fno-openmp -fno-float-store "
         "-fno-rounding-math -f?wrapv -f?strict-aliasing -f?strict-overflow -f?common "
         "-f?exceptions -f?unwind-tables -f?asynchronous-unwind-tables -fvisibility=default "
         "-f?tail-call-workaround* -f?math-errno -f?trapping-math -fexcess-precision=* "
         "-fcx-fortran-rules -fno-bounds-check -fcheck=no-* -fno-sanitize*"),
    // Leave to optimise, which it need not take.
    drop("-f?unroll-loops -f?inline -f?inline-functions -f?inline-arg-packing -f?frontend-* "
         "-finline-matmul-limit=* -f?external-blas -fblas-matmul-limit=* -f?repack-arrays "
         "-f?aggressive-function-elimination -f?openmp-simd -f?cx-limited-range "
         "-ffinite-math-only -funsafe-math-optimizations -f?optimize-sibling-calls "
         "-f?delete-null-pointer-checks -f?align-functions* -falign-loops=* -f?function-sections "
         "-f?data-sections -f?plt -f?semantic-interposition -f?merge-all-constants -f?builtin* "
         "-f?finite-loops -f?jump-tables -f?whole-file "
         "-fprofile-use* -mprefer-vector-width=* -m*recip* -m*vzeroupper -mfused-madd "
         "-m*omit-leaf-frame-pointer -mtls-dialect=* -mlarge-data-threshold=*"),
    // Hardening, which distributions ask for on each line.
    drop("-f?stack-protector* -f?stack-clash-protection -f?stack-check* -fcf-protection*"),
    // How the compiler works and reports. Its warnings are others, so they must not be errors.
    drop("-W* -pedantic-errors -pipe -f?backtrace -ffpe-summary=* -fmessage-length=* "
         "-f?diagnostics-* -f*-prefix-map=* -frandom-seed* -frecord-gcc-switches "
         "-g*record-gcc-switches -g*split-dwarf -g*strict-dwarf -g*column-info -gz -gz=* "
         "-f?working-directory -MP -MF* -MT* -MQ*"),

    {"-fbounds-check -fcheck=* -fcheck-array-temporaries -ftrapv -fsanitize* -ffpe-trap=* "
     "-finit-real=*nan -finit-real=*inf",
     Warn, "flang has no such check, so look for these faults in a build without ebb"},
    {"-p -pg --coverage -fprofile-arcs -ftest-coverage -fprofile-generate* -finstrument-functions",
     Warn, "flang does not instrument code, so profile with a sampler such as perf"},
    {"-MD -MMD", Warn, "flang writes no dependencies, so rebuild all after a change to a module"},
    {"-fvisibility=*", Warn, "flang exports each procedure, so hide them by a version script"},

    {"-M -MM", Refuse, "flang lists no dependencies; run this step with gfortran itself"},
    {"-freal-4-real-8", Refuse,
     "flang promotes only the default kinds; use -fdefault-real-8 -fdefault-double-8, and change "
     "each explicit kind 4 in the source"},
    {"-finteger-4-integer-8", Refuse,
     "flang promotes only the default kinds; use -fdefault-integer-8, and change each explicit "
     "kind 4 in the source"},
    {"-freal-*-real-* -fdefault-real-1[06]", Refuse,
     "flang cannot promote to that kind; name the kind in the source"},
    {"-finit-integer=* -finit-logical=* -finit-character=*", Refuse,
     "local variables can only start as zero; use -finit-local-zero, or assign them in the source"},
    {"-ff2c -fsecond-underscore", Refuse,
     "flang has only gfortran's default names and calling convention; remove the option from "
     "every file, and give bind(c) to what must keep its name"},
    {"-fno-align-commons -fpack-derived -fshort-enums", Refuse,
     "flang has only gfortran's default layout; remove the option from every file, and put the "
     "longest variables first where there must be no padding"},
    {"-frecord-marker=* -fmax-subrecord-length=*", Refuse,
     "flang marks records with 4 bytes; remove the option, and open files of another format with "
     "access='stream'"},
    {"-fno-sign-zero", Refuse,
     "to flang, sign(a, -0.0) is negative; remove the option, and test b >= 0 where b may be -0.0"},
    {"-frounding-math", Refuse,
     "flang assumes rounding to nearest; remove the option, unless the file calls "
     "ieee_set_rounding_mode, which then belongs in C"},
    {"-fd-lines-as-code", Refuse, "to flang such lines are comments; replace each D by a blank"},
    {"-fno-pad-source", Refuse,
     "flang pads each fixed-form line; remove the option, and join continued strings with //"},
    {"-fmodule-private", Refuse, "flang has no such default; write `private` in each module"},
    {"-fcoarray=*", Refuse, "flang has no coarrays; use MPI"},
};

constexpr std::string_view NeedlessInLld =
    "--copy-dt-needed-entries --add-needed --reduce-memory-overheads --hash-size=* "
    "--no-warn-search-mismatch --*warn-rwx-segments --*warn-execstack --traditional-format";
// clang-format on

template <typename Visitor> void forEachWord(std::string_view Text, Visitor Visit) {
  while (!Text.empty()) {
    size_t End = std::min(Text.find(' '), Text.size());
    Visit(std::string(Text.substr(0, End)));
    Text.remove_prefix(std::min(End + 1, Text.size()));
  }
}

/// If a pattern matches, the part of the option that it has in parentheses.
std::optional<std::string> match(std::string_view Patterns, const std::string &Option) {
  std::optional<std::string> Marked;
  forEachWord(Patterns, [&](std::string Pattern) {
    if (Pattern.starts_with("-f?"))
      Pattern.replace(0, 3, Option.starts_with("-fno-") ? "-fno-" : "-f");
    size_t Begin = std::min(Pattern.find('('), Option.size());
    std::erase_if(Pattern, [](char C) { return C == '(' || C == ')'; });
    if (fnmatch(Pattern.c_str(), Option.c_str(), 0) == 0)
      Marked = Option.substr(Begin);
  });
  return Marked;
}

std::optional<Treatment> lookUp(std::span<const Row> Table, const std::string &Option) {
  for (const Row &Each : Table) {
    std::optional<std::string> Marked = match(Each.Patterns, Option);
    if (!Marked)
      continue;
    if (Each.What != Translate)
      return Treatment{Each.What, {}, std::string(Each.Text)};
    Treatment Result{Translate};
    forEachWord(Each.Text, [&](std::string Word) {
      Result.Words.push_back(Word.ends_with('$') ? Word.erase(Word.size() - 1) + *Marked : Word);
    });
    return Result;
  }
  return std::nullopt;
}

} // namespace

std::optional<Treatment> treatmentOf(const std::string &Option, Language Lang) {
  std::optional<Treatment> Own =
      Lang == Language::Fortran ? lookUp(Flang, Option) : lookUp(Clang, Option);
  return Own ? Own : lookUp(Common, Option);
}

bool isNeedlessInLld(const std::string &Option) { return match(NeedlessInLld, Option).has_value(); }

} // namespace ebb::launcher
