#include <ebb/export.h>

#include <cmath>
#include <stdexcept>

namespace chemistry {

double rate(const double &temperature) {
  if (temperature <= 0)
    throw std::domain_error("too cold");
  return std::exp(-1 / temperature);
}
EBB_EXPORT(rate, temperature);

} // namespace chemistry
