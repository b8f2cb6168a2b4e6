// Where derivatives cannot follow their reals, and how the request stops if that matters: in
// forward mode when tangents that are not zero may come back, and in reverse mode by poison
// (runtime/requests/poison.h).
//
// Whatever is *sent* into a pipe, a socket or a stream buffer of unknown kind may come back out of
// any other. Starting a program sends all files, and a file that changes afterwards counts as such
// a way back.
#ifndef EBB_LIBRARIES_RUNTIME_FILES_LOSSES_H
#define EBB_LIBRARIES_RUNTIME_FILES_LOSSES_H

#include "libraries/runtime/files/store.h"

#include <ctime>

namespace ebb::runtime::files {

enum class Loss { None, Text, Channel };

[[noreturn]] void stopFor(Loss loss);

class Losses : public Extension {
public:
  /// In the reverse sweep: the reals of this size in some memory have lost their adjoints. A size
  /// of zero stands for any reals, at any alignment.
  void poison(Loss loss, const void *memory, size_t bytes, size_t realSize = 0);

  // In each run of the primal.
  void noteSent(bool withTangents);
  void noteInFile(MediumId medium, bool withTangents);
  void noteReceived() const;
  void noteProgramStarts();
  bool mayComeFromProgram(MediumId medium, timespec changed);

  // In the reverse sweep.
  std::atomic<bool> receivedIsUsed = false, filesAreUsed = false;

  void replayBegins() override { sentTangents = tangentsInFiles = false; }
  void reverseDone() override;

private:
  std::atomic<Loss> poisoned = Loss::None;
  std::atomic<bool> sentTangents = false, tangentsInFiles = false, wroteAny = false,
                    startedProgram = false;
  std::mutex mutex;
  timespec firstStart = {};
  /// The files that the request has written since it last started a program.
  std::unordered_set<MediumId> rewritten;
};

inline Losses &losses() { return request().extension<Losses>(); }

} // namespace ebb::runtime::files

#endif
