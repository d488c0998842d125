// Copies a job's output to its log, up to a limit. Beyond that, it keeps the end too, which is
// where a failure is told.
#pragma once

#include <cstdint>
#include <string>

#include "os/fd.hpp"

namespace ct::launch {

class LogWriter {
 public:
  // The file is made with the first output, in `folder`, and given to `owner`. Without a name,
  // stderr stands for it.
  LogWriter(int folder, std::string name, std::uint64_t limit_bytes, uid_t owner);

  // Takes what `pipe`, which does not block, holds now. False once no writer is left.
  bool copy_from(int pipe);

  void finish();

 private:
  void take(std::string_view bytes);
  std::size_t write(std::string_view bytes);

  int folder_;
  std::string name_;
  uid_t owner_;
  std::uint64_t tail_limit_bytes_;
  std::uint64_t room_bytes_;  // for the start
  os::Fd file_;
  std::string tail_;
  std::uint64_t left_out_bytes_ = 0;
  bool write_failed_ = false;
};

}  // namespace ct::launch
