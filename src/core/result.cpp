#include "core/result.hpp"

#include <stdexcept>

namespace ct {

// std::terminate prints the exception in flight, which keeps I/O out of the pure targets.
void invariant_broken(const char* condition, const char* file, int line) {
  try {
    throw std::logic_error(fmt::format("cotenant bug: {}:{}: expected {}", file, line, condition));
  } catch (...) {
    std::terminate();
  }
}

}  // namespace ct
