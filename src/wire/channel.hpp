// Messages, with descriptors, over a Unix stream socket.
#pragma once

#include <cstdint>
#include <cstring>
#include <deque>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/ids.hpp"
#include "os/fd.hpp"

namespace ct::wire {

// Empty message types take no room.
template <typename Fixed>
inline constexpr std::size_t kFixedBytes = std::is_empty_v<Fixed> ? 0 : sizeof(Fixed);

template <typename Fixed>
struct Parsed : Fixed {
  std::string_view text;  // into the Message
};

struct Message {
  std::uint32_t type = 0;
  std::string body;
  std::vector<os::Fd> fds;

  // Empty if it has another type, or is too short.
  template <typename Fixed>
  std::optional<Parsed<Fixed>> as() const {
    if (type != Fixed::kType || body.size() < kFixedBytes<Fixed>) return std::nullopt;
    Fixed fixed;
    std::memcpy(static_cast<void*>(&fixed), body.data(), kFixedBytes<Fixed>);
    return Parsed<Fixed>{fixed, std::string_view(body).substr(kFixedBytes<Fixed>)};
  }

  // The error that it carries, if it is a Failure.
  std::optional<Error> failure() const;
};

// Only `receive` and `drain` block. Once the peer has gone, sends are dropped, and receiving fails
// with COTENANT_NO_DAEMON after what had already arrived.
class Channel {
 public:
  Channel(os::Fd socket, std::size_t max_body_bytes)
      : socket_(std::move(socket)), max_body_bytes_(max_body_bytes) {}

  int fd() const { return socket_.get(); }
  void set_max_body_bytes(std::size_t bytes) { max_body_bytes_ = bytes; }

  // Sends what the socket takes now, and keeps the rest, with copies of `fds`, for `flush`.
  template <typename Fixed>
  void send(const Fixed& fixed, std::string_view text = {}, std::initializer_list<int> fds = {}) {
    send(fixed, text, std::span(fds.begin(), fds.size()));
  }
  template <typename Fixed>
  void send(const Fixed& fixed, std::string_view text, std::span<const int> fds) {
    send_frame(Fixed::kType, {reinterpret_cast<const char*>(&fixed), kFixedBytes<Fixed>}, text,
               fds);
  }
  void send(const Error& error);

  // Whether nothing is left to send.
  bool flush();

  // The next message, if all of it has arrived.
  Result<std::optional<Message>> try_receive();

  // Flushes, and waits for a message.
  Result<Message> receive(Nanos timeout = Nanos::max());

  // Waits until nothing is left to send.
  void drain();

  // Of messages that are partly received or partly sent.
  std::size_t held_bytes() const;

  // Any thread may ask.
  bool peer_gone() const;

 private:
  struct Header {
    std::uint32_t type;
    std::uint32_t body_bytes;
  };
  struct Outgoing {
    std::string bytes;
    std::size_t sent = 0;
    std::vector<os::Fd> fds;
  };

  void send_frame(std::uint32_t type, std::string_view fixed, std::string_view text,
                  std::span<const int> fds);
  // The number of bytes read; 0 if none are there yet.
  Result<std::size_t> read_some(char* into, std::size_t bytes);

  os::Fd socket_;
  std::size_t max_body_bytes_;
  std::deque<Outgoing> outbox_;
  Header header_{};
  std::size_t header_read_ = 0;
  Message incoming_;
};

}  // namespace ct::wire
