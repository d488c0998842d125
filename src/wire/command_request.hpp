// What `run` and `submit` ask for. It names no user: that is the socket's to say.
#pragma once

#include "wire/packing.hpp"

namespace ct::wire {

inline constexpr std::size_t kMaxCommandRequestBytes = std::size_t{2} << 20U;

struct CommandRequest {
  Recipe recipe;
  std::string name;
  std::string device;  // a name or a kind; empty: the CPU
  std::optional<std::uint32_t> slots;
  std::optional<std::uint64_t> memory_bytes;
  std::int32_t priority = 0;
  std::optional<Nanos> time_limit;
  std::string after;  // ids
  bool after_any = false;
  std::uint64_t count = 1;
  std::optional<std::uint64_t> first_task;
  std::uint64_t task_step = 1;
  std::uint64_t key = 0;  // if not 0, sending it again is harmless

  // It comes with its three streams and its folder, and ends with the connection.
  bool attached = false;
  bool terminal = false;  // its input is a pseudo-terminal that no session has yet
};

template <typename Archive>
void fields(Archive& archive, CommandRequest& request) {
  archive(request.recipe, request.name, request.device, request.slots, request.memory_bytes,
          request.priority, request.time_limit, request.after, request.after_any, request.count,
          request.first_task, request.task_step, request.key, request.attached, request.terminal);
}

}  // namespace ct::wire
