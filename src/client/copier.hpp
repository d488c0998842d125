// Copies large blocks with several threads, since one cannot keep many cores supplied.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <memory>

namespace ct::client {

// One thread at a time may use it. Its helpers start with the first large copy, and sleep between.
class Copier {
 public:
  explicit Copier(unsigned helpers);
  ~Copier();

  // As many as pay on the processors that this thread may use.
  static unsigned usual_helpers();

  // Both write zeros if `from` is null.
  void copy(std::byte* to, const std::byte* from, std::size_t bytes);
  static void copy_alone(std::byte* to, const std::byte* from, std::size_t bytes);

 private:
  struct Stretch;
  struct Crew;

  unsigned helpers_;
  std::unique_ptr<Crew> crew_;
  pid_t home_ = 0;  // the process in which the crew's threads are
};

}  // namespace ct::client
