#include "runtime/requests/evaluation.h"

#include "runtime/replay/constants.h"
#include "runtime/replay/replay.h"
#include "runtime/replay/rerun.h"
#include "runtime/replay/tables.h"
#include "runtime/requests/loader.h"
#include "runtime/requests/poison.h"
#include "runtime/support/error.h"
#include "runtime/threads/own_threads.h"

namespace ebb::runtime {

constinit thread_local size_t lastTapeSize;

Evaluation::Evaluation(const Arguments &arguments, abi::Purpose purpose, size_t lanes)
    : name(arguments.name), vars(arguments.vars.begin(), arguments.vars.end()),
      f(reinterpret_cast<const void *>(arguments.f)), pack{arguments.context, 0} {
  current.code = Catalogue::holding(f, purpose);
  if (!current.code)
    fail("%s was given a function that ebb has not differentiated. Put `ebb` in front of the "
         "compiler on the link line, and on the compile lines of that function and of this call.%s",
         name, obstacleInLibraries().c_str());
  withFloats = current.code->computesInFloats();
  for (const ebb_var &var : vars)
    withFloats |= var.role != EBB_CONSTANT && var.element_size == sizeof(float);
  current.lanes = lanes;
  lease();
  provideMirror(this, sizeof *this);
  for (const ebb_var &var : vars) {
    provideMirror(var.values, bytesOf(var));
    if (var.role != EBB_CONSTANT)
      continue;
    current.extension<Constants>().ranges.push_back(valuesOf(var));
    if (current.code->shape.adjoints)
      Tables::watch(current, valuesOf(var));
  }
}

/// Gives the request fresh planes for the shape of its code.
void Evaluation::lease() {
  const abi::Shape &shape = current.code->shape;
  planes.emplace((shape.tangents + shape.adjoints) * (withFloats ? 2 : 1));
  size_t next = 0;
  auto mirrorWith = [&](size_t count) {
    std::vector<Lane> lanes(count);
    for (Lane &lane : lanes) {
      lane.offsets[abi::DoublePlane] = planes->offset(next++);
      if (withFloats)
        lane.offsets[abi::FloatPlane] = planes->offset(next++);
    }
    return Mirror(std::move(lanes), withFloats);
  };
  current.tangents = mirrorWith(shape.tangents);
  current.adjoints = mirrorWith(shape.adjoints);
}

/// Planes that the thread has kept from earlier requests may lack room that others would have.
void Evaluation::provideMirror(const void *memory, size_t bytes) {
  if (tryToMirror(memory, bytes))
    return;
  planes->closeTouchLog();
  lease();
  ensureMirrored(memory, bytes);
}

void Evaluation::pause() {
  // No address is that far from another, so a stale use of a plane cannot pass unseen.
  constexpr intptr_t Nowhere = intptr_t{1} << 60;
  planes.reset();
  current.adjoints = {std::vector(current.adjoints.lanes.size(), Lane{{Nowhere, Nowhere}}),
                      withFloats};
}

void Evaluation::forLanes(size_t first, const LaneWork &work) const {
  const std::vector<Lane> &lanes = mirror().lanes;
  for (size_t i = 0; work && i < lanes.size(); ++i)
    if (first + i < current.lanes || current.secondOrder())
      work(first + i, lanes[i]);
}

template <class Work> void Evaluation::inSweep(Sweep kind, Work work) {
  ContextScope scope({.request = &current, .sweep = kind, .tape = &tape});
  try {
    work();
  } catch (const Failure &) {
    current.notify(&Extension::abandoned);
    throw;
  }
}

void Evaluation::runObjective() {
  {
    variablesInUse = vars;
    ThreadScope threads("the differentiated function");
    callPacked(*current.code->find(f), &pack);
  }
  current.notify(&Extension::forwardDone);
  if (sweep() == Sweep::Tangent && anyMemoryIsTracked())
    stopIfUnsettled(results());
}

std::vector<Range> Evaluation::results() const {
  std::vector<Range> ranges = {rangeOf(&pack.result, sizeof pack.result)};
  for (const ebb_var &var : vars)
    if (var.role == EBB_OUTPUT)
      ranges.push_back(valuesOf(var));
  return ranges;
}

double Evaluation::runForward(const LaneWork &before, const LaneWork &after) {
  TrapsOff trapsOff;
  // A recording holds no lease, and a tape copies ranges of tangents unannounced.
  std::optional<FaultWatch> faults;
  if (!planes || current.secondOrder())
    faults.emplace();
  Sweep kind = current.adjoints.lanes.empty() ? Sweep::Tangent : Sweep::Taping;
  size_t width = kind == Sweep::Tangent ? current.tangents.lanes.size() : current.lanes;
  if (current.recorded)
    tangentCode = Catalogue::holding(f, abi::Purpose::PushForward);
  if ((current.recorded && !current.code->keepsReads) ||
      (current.lanes > width && !current.code->repeats))
    fail("%s was given a function that has been differentiated for other requests, by a link that "
         "has not seen this one. Name the library that makes this request on the program's link "
         "line, or call dlopen from code that ebb has compiled.",
         name);
  inSweep(kind, [&] {
    forLanes(0, before);
    auto run = [this] { recording.capture([this] { runObjective(); }); };
    if (current.lanes > width || tangentCode)
      current.extension<Rerun>().runFirst(run, results());
    else
      run();
    forLanes(0, after);
  });
  for (size_t first = width; first < current.lanes; first += width)
    replay(first, before, after);
  if (kind == Sweep::Taping)
    lastTapeSize = tape.size();
  return pack.result;
}

void Evaluation::replay(size_t first, const LaneWork &before, const LaneWork &after) {
  lease();
  inSweep(Sweep::Tangent, [&] {
    forLanes(first, before);
    current.notify(&Extension::replayBegins);
    current.extension<Rerun>().runAgain([this] { runObjective(); });
    forLanes(first, after);
  });
}

void Evaluation::runReverse(const LaneWork &before, const LaneWork &after) {
  TrapsOff trapsOff;
  size_t width = current.adjoints.lanes.size();
  for (size_t first = 0; first < current.lanes; first += width) {
    if (first || !planes)
      lease();
    inSweep(Sweep::Reverse, [&] {
      forLanes(first, before);
      current.notify(&Extension::reverseBegins);
      recording.reverse();
      current.notify(&Extension::reverseDone);
      stopIfPoisoned(vars);
      forLanes(first, after);
    });
  }
}

Evaluation::LaneWork Evaluation::seedTangents() const {
  return [this](size_t index, const Lane &lane) { seed(vars, EBB_INPUT, index, lane); };
}

Evaluation::LaneWork Evaluation::readTangents(double *slopes) const {
  return [this, slopes](size_t index, const Lane &lane) {
    copyOutputs(vars, index, lane);
    slopes[index] = derivativeOfValue(lane);
  };
}

double Evaluation::pushForward(double *slopes) {
  // A single sweep writes derivatives only once nothing can fail.
  std::optional<KeptDerivatives> kept;
  if (current.lanes > current.tangents.lanes.size() && Attempt::current())
    kept.emplace(vars, EBB_OUTPUT, current.lanes);
  return runForward(seedTangents(), readTangents(slopes));
}

/// For the length of the replay, the request is one of forward mode.
double Evaluation::pushForwardAgain() {
  if (!tangentCode)
    fail("ebb_push_forward: this recording was made by a library or program that does not name "
         "that function. Call it from the one that calls ebb_record.");
  TrapsOff trapsOff;
  const Catalogue *code = std::exchange(current.code, tangentCode);
  Mirror adjoints = std::exchange(current.adjoints, {});
  double slope;
  replay(0, seedTangents(), readTangents(&slope));
  planes.reset();
  current.tangents = {};
  current.adjoints = std::move(adjoints);
  current.code = code;
  return slope;
}

void Evaluation::pullBack(const double *weights) {
  std::optional<KeptDerivatives> kept;
  if (current.lanes > current.adjoints.lanes.size() && Attempt::current())
    kept.emplace(vars, EBB_INPUT, current.lanes);
  runReverse(
      [&](size_t index, const Lane &lane) {
        seed(vars, EBB_OUTPUT, index, lane);
        derivativeOfValue(lane) = weights[index];
      },
      [&](size_t index, const Lane &lane) { addToInputs(vars, index, lane); });
}

} // namespace ebb::runtime
