// The other processes of a job, which may read what this one writes. MPI's runtime says who they
// are.
#ifndef EBB_RUNTIME_LIBRARIES_FILES_PEERS_H
#define EBB_RUNTIME_LIBRARIES_FILES_PEERS_H

#include <functional>

namespace ebb::runtime::files {

/// As it stands, those of a process that is on its own.
class Peers {
public:
  /// Whether there are any. If so, an Extension that is made after this call has its forwardDone
  /// called once the ranks that the request talked to have returned from f too.
  virtual bool join() { return false; }
  /// Polls until `done`, and keeps this rank's messages moving meanwhile.
  virtual void await(const std::function<bool()> &) {}

protected:
  ~Peers() = default;
};

Peers &peers();
void setPeers(Peers &others);

} // namespace ebb::runtime::files

#endif
