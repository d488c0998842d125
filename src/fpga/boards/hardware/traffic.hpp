// A transport as the driver may use it: from any thread, with every offset checked.
#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>

#include "fpga/boards/hardware/transport.hpp"

namespace ct::fpga {

// Whether the shell may be addressed. An access through a closed gate can hang the host.
class Traffic {
 public:
  // Holds a pause off until it ends.
  template <typename Access>
  auto run(const Access& access) -> decltype(access()) {
    CT_TRY(enter());
    auto result = access();
    leave();
    return result;
  }

  // Returns once no access is under way. Later ones wait for `resume`.
  void pause();
  void resume();

  // Every access fails from now on, with the first reason that was given.
  tl::unexpected<Error> lose(std::string_view reason);
  Result<void> check();

 private:
  Result<void> enter();
  void leave();

  std::mutex mutex_;
  std::condition_variable changed_;
  int under_way_ = 0;
  bool paused_ = false;
  std::optional<Error> lost_;
};

class CheckedWindow final : public Window {
 public:
  CheckedWindow(std::unique_ptr<Window> window, AddressRange range, Traffic& traffic)
      : window_(std::move(window)), range_(std::move(range)), traffic_(traffic) {}

  Result<std::uint32_t> read(std::uint32_t offset) override;
  Result<void> write(std::uint32_t offset, std::uint32_t value) override;

 private:
  std::unique_ptr<Window> window_;
  AddressRange range_;
  Traffic& traffic_;
};

class BoardRegisters final : public Registers {
 public:
  BoardRegisters(Transport& transport, const AddressRange& range, Traffic& traffic)
      : window_(std::move(transport.control), range, traffic),
        range_(range),
        await_(std::move(transport.await_interrupt)) {}

  Result<std::uint32_t> read(std::uint32_t offset) override;
  Result<void> write(std::uint32_t offset, std::uint32_t value) override;
  std::uint64_t interrupts() override;
  void await_interrupt(std::uint64_t seen, Nanos timeout) override;

 private:
  CheckedWindow window_;
  AddressRange range_;
  AwaitInterrupt await_;
  std::mutex mutex_;
  std::condition_variable counted_;
  std::uint64_t count_ = 0;
  bool listening_ = false;  // one of the threads that wait listens for them all
};

class BoardDma final : public Dma {
 public:
  BoardDma(std::unique_ptr<Mover> mover, AddressRange range, Traffic& traffic)
      : mover_(std::move(mover)), range_(std::move(range)), traffic_(traffic) {}

  Result<void> send(std::uint32_t offset, std::span<const std::uint32_t> words) override;
  Result<void> receive(std::uint32_t offset, std::span<std::uint32_t> words) override;

 private:
  using MovePiece = std::function<Result<void>(std::size_t first, std::size_t count)>;
  Result<void> transfer(std::uint32_t offset, std::size_t words, const MovePiece& move);

  std::mutex mutex_;
  std::unique_ptr<Mover> mover_;
  AddressRange range_;
  Traffic& traffic_;
};

}  // namespace ct::fpga
