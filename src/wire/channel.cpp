#include "wire/channel.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "os/clock.hpp"
#include "wire/messages.hpp"

namespace ct::wire {
namespace {

constexpr std::size_t kMaxFds = 6;

// A message grows as it arrives, so that a header alone cannot claim memory.
constexpr std::size_t kReadStep = std::size_t{256} << 10U;

struct Envelope {
  Envelope(const char* data, std::size_t bytes) : part{const_cast<char*>(data), bytes} {
    header.msg_iov = &part;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }

  void enclose(const std::vector<os::Fd>& fds) {
    cmsghdr* rights = CMSG_FIRSTHDR(&header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(fds.size() * sizeof(int));
    for (std::size_t i = 0; i < fds.size(); ++i) {
      const int fd = fds[i].get();
      std::memcpy(CMSG_DATA(rights) + i * sizeof fd, &fd, sizeof fd);
    }
    header.msg_controllen = fds.empty() ? 0 : CMSG_SPACE(fds.size() * sizeof(int));
  }

  void take_fds(std::vector<os::Fd>& fds) {
    const cmsghdr* rights = CMSG_FIRSTHDR(&header);
    if (rights == nullptr || rights->cmsg_type != SCM_RIGHTS) return;
    for (std::size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(rights) + at, sizeof fd);
      os::Fd owned(fd);
      if (fds.size() < kMaxFds) fds.push_back(std::move(owned));
    }
  }

  iovec part;
  msghdr header{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMaxFds * sizeof(int))> control{};
};

bool poll_for(int fd, int events, Nanos timeout) {
  pollfd watched{fd, static_cast<short>(events), 0};
  const timespec limit = os::to_timespec(timeout);
  return ::ppoll(&watched, 1, timeout == Nanos::max() ? nullptr : &limit, nullptr) > 0;
}

}  // namespace

std::optional<Error> Message::failure() const {
  const auto parsed = as<Failure>();
  if (!parsed) return std::nullopt;
  return Error{failure_status(parsed->status), std::string(parsed->text)};
}

void Channel::send(const Error& error) {
  send(Failure{.status = static_cast<std::uint32_t>(error.status)}, error.message);
}

void Channel::send_frame(std::uint32_t type, std::string_view fixed, std::string_view text,
                         std::span<const int> fds) {
  CT_ASSERT(fds.size() <= kMaxFds);
  const Header header{type, static_cast<std::uint32_t>(fixed.size() + text.size())};
  Outgoing& frame = outbox_.emplace_back();
  frame.bytes.reserve(sizeof header + header.body_bytes);
  frame.bytes.append(reinterpret_cast<const char*>(&header), sizeof header);
  frame.bytes.append(fixed).append(text);
  for (const int fd : fds) {
    // Without a spare descriptor the message goes without, and its receiver says so.
    if (os::Fd copy(::fcntl(fd, F_DUPFD_CLOEXEC, 0)); copy) frame.fds.push_back(std::move(copy));
  }
  flush();
}

bool Channel::flush() {
  while (!outbox_.empty()) {
    Outgoing& frame = outbox_.front();
    Envelope envelope(frame.bytes.data() + frame.sent, frame.bytes.size() - frame.sent);
    envelope.enclose(frame.fds);
    const ssize_t sent = ::sendmsg(fd(), &envelope.header, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
      frame.fds.clear();
      frame.sent += static_cast<std::size_t>(sent);
      if (frame.sent == frame.bytes.size()) outbox_.pop_front();
    } else if (errno == EAGAIN) {
      return false;
    } else if (errno != EINTR) {
      // Part of the stream is lost, so neither side may wait for more of it.
      outbox_.clear();
      ::shutdown(fd(), SHUT_RDWR);
    }
  }
  return true;
}

Result<std::size_t> Channel::read_some(char* into, std::size_t bytes) {
  Envelope envelope(into, bytes);
  const ssize_t got = ::recvmsg(fd(), &envelope.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (got < 0 && errno == EAGAIN) return 0;
  if (got <= 0) return fail(COTENANT_NO_DAEMON, "the connection was closed");
  envelope.take_fds(incoming_.fds);
  return static_cast<std::size_t>(got);
}

Result<std::optional<Message>> Channel::try_receive() {
  while (header_read_ < sizeof header_) {
    char* rest = reinterpret_cast<char*>(&header_) + header_read_;
    CT_ASSIGN(const std::size_t got, read_some(rest, sizeof header_ - header_read_));
    if (got == 0) return std::nullopt;
    header_read_ += got;
  }
  if (header_.body_bytes > max_body_bytes_) {
    return fail(COTENANT_LIMIT, "a message of {} is beyond the limit of {}",
                format_bytes(header_.body_bytes), format_bytes(max_body_bytes_));
  }
  std::string& body = incoming_.body;
  while (body.size() < header_.body_bytes) {
    const std::size_t had = body.size();
    body.resize(std::min<std::size_t>(header_.body_bytes, had + kReadStep));
    CT_ASSIGN(const std::size_t got, read_some(body.data() + had, body.size() - had));
    body.resize(had + got);
    if (got == 0) return std::nullopt;
  }
  header_read_ = 0;
  incoming_.type = header_.type;
  return std::exchange(incoming_, {});
}

Result<Message> Channel::receive(Nanos timeout) {
  const Nanos start = os::now();
  while (true) {
    const bool flushed = flush();
    CT_ASSIGN(std::optional<Message> message, try_receive());
    if (message) return std::move(*message);
    const Nanos left = timeout == Nanos::max() ? timeout : timeout - (os::now() - start);
    if (left <= Nanos{}) return fail(COTENANT_TIMEOUT, "no answer came");
    poll_for(fd(), flushed ? POLLIN : POLLIN | POLLOUT, left);
  }
}

void Channel::drain() {
  while (!flush()) poll_for(fd(), POLLOUT, Nanos::max());
}

std::size_t Channel::held_bytes() const {
  std::size_t bytes = incoming_.body.capacity();
  for (const Outgoing& frame : outbox_) bytes += frame.bytes.size();
  return bytes;
}

bool Channel::peer_gone() const { return poll_for(fd(), POLLRDHUP, Nanos{}); }

}  // namespace ct::wire
