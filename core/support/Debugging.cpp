//===- Debugging.cpp - LLVM's debugging aids, on a release LLVM -----------===//

#include "core/support/Debugging.h"

#include "core/support/Diagnostics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Value.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace ebb {

static constexpr const char *Topics[] = {"clones",          "long-ways", "memory",     "footprint",
                                         "versioning",      "vectorize", "infinities", "activity",
                                         "preaccumulation", "plan"};
static constexpr StringLiteral Counters[] = {"long-ways", "memory", "versioning", "preaccumulation",
                                             "replays"};

DebugSession::DebugSession(StringRef Requests, LLVMContext &Context) {
  SmallVector<StringRef> Words;
  Requests.split(Words, ',', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  SmallVector<const char *> Printed;
  for (StringRef Word : Words) {
    auto [Name, Instances] = Word.split('=');
    if (Word == "stats")
      PrintsStatistics = true;
    else if (const auto *Topic = find(Topics, Word); Topic != std::end(Topics))
      Printed.push_back(*Topic);
    else if (is_contained(Counters, Name) && Regex("^[0-9]+([-:][0-9]+)*$").match(Instances))
      DebugCounter::instance().push_back(("ebb-" + Word).str());
    else
      reportError(Context,
                  "EBB_DEBUG has '" + Word + "'. List 'stats', topics (" +
                      join(SmallVector<StringRef>(std::begin(Topics), std::end(Topics)), ", ") +
                      "), or counters (" + join(ArrayRef(Counters), ", ") +
                      ") as in 'versioning=0-3'.");
  }
  if (PrintsStatistics)
    EnableStatistics(/*DoPrintOnExit=*/false);
  if (!Printed.empty()) {
    DebugFlag = true;
    setCurrentDebugTypes(Printed.data(), Printed.size());
  }
}

DebugSession::~DebugSession() {
  if (PrintsStatistics)
    PrintStatistics(errs());
}

std::string describeValue(const Value &V, ModuleSlotTracker &Names) {
  std::string Text;
  raw_string_ostream Stream(Text);
  V.print(Stream, Names);
  return StringRef(Text).split(", !").first.trim().str();
}

} // namespace ebb
