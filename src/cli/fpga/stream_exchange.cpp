#include "cli/fpga/stream_exchange.hpp"

#include <poll.h>

#include <algorithm>
#include <random>

#include "os/clock.hpp"

namespace ct::cli {
namespace {

constexpr std::size_t kHeadBytes = 32;  // Ethernet's 14, and 18 of padding
constexpr std::size_t kPayloadBytes = 1024;
constexpr std::size_t kLeastWireBytes = 60;  // to which a network card pads a frame

// An image. No more are in flight at once, so that no queue on the way overflows.
constexpr std::size_t kBatchPackets = 16;

constexpr std::string_view kExperimentalEtherType = "\x88\xB5";
constexpr std::size_t kLabelAt = 14;

// The first six bytes of the padding: the packet's place in its batch, and the batch's number.
std::string label_of(std::size_t index, std::uint32_t batch) {
  std::string label{'\0', static_cast<char>(index)};
  for (const unsigned shift : {24U, 16U, 8U, 0U}) label += static_cast<char>(batch >> shift);
  return label;
}

class Exchange {
 public:
  Exchange(const fpga::PacketSocket& socket, const fpga::MacAddress& stream, Nanos patience)
      : socket_(socket),
        stream_(stream.begin(), stream.end()),
        own_(socket.address().begin(), socket.address().end()),
        patience_(patience) {}

  std::uint64_t sent() const { return sent_; }
  std::uint64_t answered() const { return answered_; }

  // False if the replies stopped coming.
  Result<bool> pass_batch(std::string_view data, std::string& result) {
    ++batch_;
    std::vector<std::size_t> sizes;
    for (std::size_t at = 0; at < data.size(); at += kPayloadBytes, ++sent_) {
      std::string frame = stream_ + own_;
      frame.append(kExperimentalEtherType).append(label_of(sizes.size(), batch_));
      frame.resize(kHeadBytes);
      frame += data.substr(at, kPayloadBytes);
      sizes.push_back(frame.size());
      CT_TRY(socket_.send(frame));
    }
    std::vector<std::string> replies(sizes.size());
    while (answered_ < sent_) {
      if (!await_reply(replies)) return false;
      ++answered_;
    }
    for (std::size_t i = 0; i < replies.size(); ++i) {
      if (replies[i].size() == kLeastWireBytes && sizes[i] < kLeastWireBytes)
        replies[i].resize(sizes[i]);
      result.append(replies[i], kHeadBytes);
    }
    return true;
  }

 private:
  bool await_reply(std::vector<std::string>& replies) const {
    for (const Nanos deadline = os::now() + patience_; os::now() < deadline;) {
      std::optional<std::string> frame = socket_.receive();
      if (!frame) {
        pollfd watched{socket_.fd(), POLLIN, 0};
        const timespec left = os::to_timespec(std::max(deadline - os::now(), Nanos{}));
        ::ppoll(&watched, 1, &left, nullptr);
        continue;
      }
      if (frame->size() < kHeadBytes || !frame->starts_with(own_ + stream_)) continue;
      const auto index = static_cast<std::uint8_t>((*frame)[kLabelAt + 1]);
      if (index < replies.size() && replies[index].empty() &&
          std::string_view(*frame).substr(kLabelAt).starts_with(label_of(index, batch_))) {
        replies[index] = std::move(*frame);
        return true;
      }
    }
    return false;
  }

  const fpga::PacketSocket& socket_;
  std::string stream_;
  std::string own_;
  Nanos patience_;
  std::uint32_t batch_ = std::random_device()();  // unlike that of a sender who gave up
  std::uint64_t sent_ = 0;
  std::uint64_t answered_ = 0;
};

}  // namespace

Result<std::string> exchange(const fpga::PacketSocket& socket, const fpga::MacAddress& stream,
                             std::string_view data, Nanos patience) {
  constexpr std::size_t kBatchBytes = kBatchPackets * kPayloadBytes;
  Exchange packets(socket, stream, patience);
  std::string result;
  for (std::size_t at = 0; at < data.size(); at += kBatchBytes) {
    CT_ASSIGN(const bool is_whole, packets.pass_batch(data.substr(at, kBatchBytes), result));
    if (is_whole) continue;
    return fail(
        COTENANT_TIMEOUT, "{} of {} packets came back from {}, and then none for {:g} s; {}",
        packets.answered(), packets.sent(), fpga::format_address(stream), to_seconds(patience),
        packets.answered() == 0
            ? "check that the stream is still held, that --interface faces the FPGA's, and "
              "that its kernels take such data"
            : "check that its kernels answer every packet (the filters take only whole "
              "images), or raise --timeout");
  }
  return result;
}

}  // namespace ct::cli
