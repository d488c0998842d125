#include "fpga/boards/hardware/artico3_driver.hpp"

#include <fcntl.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "formats/quantity.hpp"
#include "fpga/boards/hardware/uio.hpp"

namespace ct::fpga {
namespace {

constexpr std::size_t kArtico3BufferBytes = 256U << 10U;

// Runs one task at a time on a thread that stays the same.
class OwnThread {
 public:
  using Task = std::function<Result<void>()>;

  ~OwnThread() {
    hand_over(nullptr);
    thread_.join();
  }

  Result<void> run(const Task& task) {
    hand_over(&task);
    return result_;
  }

 private:
  void hand_over(const Task* task) {
    std::unique_lock lock(mutex_);
    task_ = task;
    asked_ = true;
    changed_.notify_all();
    changed_.wait(lock, [&] { return !asked_; });
  }

  void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return asked_; });
      if (task_) result_ = (*task_)();
      asked_ = false;
      changed_.notify_all();
      if (!task_) return;
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  const Task* task_ = nullptr;  // null asks the thread to end
  bool asked_ = false;
  Result<void> result_;
  std::thread thread_{[this] { serve(); }};
};

// The module knows a buffer by the thread that mapped it. For any other it moves nothing, and
// reports success.
class Artico3Mover final : public Mover {
 public:
  Artico3Mover(std::string path, std::unique_ptr<DeviceFile> node, const Board& board)
      : path_(std::move(path)),
        node_(std::move(node)),
        window_(board.data.address),
        timeout_(board.timeouts.transfer) {}

  ~Artico3Mover() override {
    thread_.run([&] {
      buffer_.reset();
      return Result<void>();
    });
  }

  Result<void> map_buffer() {
    return thread_.run([&]() -> Result<void> {
      auto buffer = node_->map(page_bytes(), kArtico3BufferBytes);
      if (!buffer) return failed_call("get a DMA buffer from", path_, buffer.error());
      buffer_ = std::move(*buffer);
      return {};
    });
  }

  std::size_t most_words() const override { return kArtico3BufferBytes / 4; }

  // The buffer is uncached, where memcpy's unaligned accesses may fault.
  Result<void> send(std::uint64_t address, std::span<const std::uint32_t> words) override {
    for (std::size_t i = 0; i < words.size(); ++i) buffer_->store(4 * i, words[i]);
    return thread_.run([&] { return transfer(kArtico3Send, address, words.size_bytes()); });
  }

  Result<void> receive(std::uint64_t address, std::span<std::uint32_t> words) override {
    CT_TRY(thread_.run([&] { return transfer(kArtico3Receive, address, words.size_bytes()); }));
    for (std::size_t i = 0; i < words.size(); ++i) words[i] = buffer_->load(4 * i);
    return {};
  }

 private:
  // A request takes a lock in the module that only the poll gives back.
  Result<void> transfer(unsigned long request, std::uint64_t address, std::size_t bytes) {
    DmaToken token{buffer_->memory(), 0,
                   reinterpret_cast<void*>(static_cast<std::uintptr_t>(window_)),
                   static_cast<std::size_t>(address - window_), bytes};
    if (const Called<void> asked = node_->control(request, &token); !asked)
      return refusal(asked.error());
    const Called<short> events = node_->poll(kArtico3TransferDone, timeout_);
    if (!events) return failed_call("poll", path_, events.error());
    if ((*events & kArtico3TransferDone) != 0) return {};
    return fail(COTENANT_TIMEOUT, "{} did not finish within {}, so load its module again", path_,
                formats::format_duration(timeout_));
  }

  tl::unexpected<Error> refusal(int code) const {
    Error error = failed_call("start a transfer with", path_, code).value();
    if (code == ENOTTY)
      error.message += fmt::format(" (is the kernel one of {} bits too?)", 8 * sizeof(void*));
    if (code == EINVAL)
      error.message += fmt::format(" (does the device tree put `data` at {:#x} too?)", window_);
    return fail(std::move(error));
  }

  std::string path_;
  std::unique_ptr<DeviceFile> node_;
  std::uint64_t window_;
  Nanos timeout_;
  std::unique_ptr<MappedRegion> buffer_;
  OwnThread thread_;
};

}  // namespace

Result<std::string> find_artico3_node(const Host& host, const Board& board) {
  std::string path = host.devices + "/" + board.artico3_device;
  if (is_there(path)) return path;
  return fail(
      COTENANT_NOT_FOUND,
      "there is no {}; load ARTICo3's kernel module, and give the device tree its node with "
      "compatible = \"cei.upm,artico3-1.00.a\"",
      path);
}

Result<Transport> open_artico3_driver(const Host& host, const Board& board) {
  CT_ASSIGN(const std::string path, find_artico3_node(host, board));
  if (board.data.end() - 1 > UINTPTR_MAX) {
    return fail(COTENANT_INVALID, "{} cannot be told of the address {:#x} in {} bits", path,
                board.data.address, 8 * sizeof(void*));
  }
  CT_ASSIGN(auto node, host.open(path, O_RDWR));
  auto control = node->map(0, static_cast<std::size_t>(board.control.bytes));
  if (!control) return failed_call("map the control window from", path, control.error());
  auto mover = std::make_unique<Artico3Mover>(path, std::move(node), board);
  CT_TRY(mover->map_buffer());
  return Transport{
      .description = "the ARTICo3 driver",
      .control = std::make_unique<MappedWindow>(std::move(*control), 0),
      .open_window = [host](const AddressRange& range) { return open_uio_window(host, range); },
      .mover = std::move(mover)};
}

}  // namespace ct::fpga
