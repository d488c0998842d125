#include "os/poller.hpp"

#include <sys/epoll.h>

#include <algorithm>
#include <array>

#include "os/clock.hpp"

namespace ct::os {

Poller::Watch& Poller::Watch::operator=(Watch&& other) noexcept {
  std::swap(poller_, other.poller_);
  std::swap(key_, other.key_);
  std::swap(fd_, other.fd_);
  return *this;
}

Poller::Watch::~Watch() {
  if (poller_ == nullptr) return;
  // Closing would not do it while another process has the same file open.
  ::epoll_ctl(poller_->epoll_.get(), EPOLL_CTL_DEL, fd_, nullptr);
  poller_->handlers_.erase(key_);
}

void Poller::Watch::wake() const {
  if (poller_ != nullptr) poller_->next_turn_.push_back(key_);
}

Result<std::unique_ptr<Poller>> Poller::create() {
  CT_ASSIGN(Fd epoll, own(::epoll_create1(EPOLL_CLOEXEC), "create an epoll instance"));
  return std::make_unique<Poller>(std::move(epoll));
}

Result<Poller::Watch> Poller::watch(int fd, std::uint32_t events, Handler handler) {
  epoll_event event{.events = events | EPOLLET, .data = {.u64 = ++last_key_}};
  if (::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &event) != 0) {
    return system_error("watch a descriptor");
  }
  handlers_.emplace(last_key_, std::make_shared<Handler>(std::move(handler)));
  Watch watch;
  watch.poller_ = this;
  watch.key_ = last_key_;
  watch.fd_ = fd;
  return watch;
}

bool Poller::turn(std::optional<Nanos> deadline) {
  int timeout_ms = next_turn_.empty() ? -1 : 0;
  if (deadline && next_turn_.empty()) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - now());
    timeout_ms = static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, 60'000));
  }
  std::array<epoll_event, 256> events;
  const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), timeout_ms);

  this_turn_.swap(next_turn_);
  next_turn_.clear();
  for (int i = 0; i < count; ++i) this_turn_.push_back(std::uint64_t{events[i].data.u64});
  std::sort(this_turn_.begin(), this_turn_.end());
  this_turn_.erase(std::unique(this_turn_.begin(), this_turn_.end()), this_turn_.end());
  for (const std::uint64_t key : this_turn_) {
    const auto found = handlers_.find(key);
    if (found == handlers_.end()) continue;
    const std::shared_ptr<Handler> handler = found->second;
    if ((*handler)() == Turn::again) next_turn_.push_back(key);
  }
  return !this_turn_.empty();
}

}  // namespace ct::os
