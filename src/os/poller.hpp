// An event loop's waiting, over epoll. Descriptors are watched for edges, so a handler either deals
// with all that is there or asks to be called again.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/ids.hpp"
#include "os/fd.hpp"

namespace ct::os {

class Poller {
 public:
  enum class Turn : std::uint8_t { done, again };
  using Handler = std::function<Turn()>;

  // Watches until it is destroyed, which its own handler may do. Destroy it before the descriptor.
  class Watch {
   public:
    Watch() = default;
    Watch(Watch&& other) noexcept { *this = std::move(other); }
    Watch& operator=(Watch&& other) noexcept;
    ~Watch();

    // Calls the handler in the next turn, as if there were an event.
    void wake() const;

   private:
    friend class Poller;
    Poller* poller_ = nullptr;
    std::uint64_t key_ = 0;
    int fd_ = -1;
  };

  static Result<std::unique_ptr<Poller>> create();
  explicit Poller(Fd epoll) : epoll_(std::move(epoll)) {}

  // `events` are epoll's.
  Result<Watch> watch(int fd, std::uint32_t events, Handler handler);

  // Waits for events until `deadline` at most, and calls each handler that has some, once.
  // Returns whether any had.
  bool turn(std::optional<Nanos> deadline);

 private:
  Fd epoll_;
  std::uint64_t last_key_ = 0;
  std::unordered_map<std::uint64_t, std::shared_ptr<Handler>> handlers_;
  std::vector<std::uint64_t> next_turn_;
  std::vector<std::uint64_t> this_turn_;
};

}  // namespace ct::os
