// The runtime's handler of segmentation faults. It extends the mirror over memory that was mapped
// behind the runtime's back, and reports a stack that overflows within a request. Any other fault
// goes to the program's own handler, or ends the process as usual.
#ifndef EBB_RUNTIME_SHADOW_FAULTS_H
#define EBB_RUNTIME_SHADOW_FAULTS_H

namespace ebb::runtime {

/// The handler is in place while any of these lives. So between requests the program finds its own,
/// and may change it. A request needs none while its touch log is open.
class FaultWatch {
public:
  FaultWatch();
  FaultWatch(const FaultWatch &) = delete;
  ~FaultWatch();
};

} // namespace ebb::runtime

#endif
