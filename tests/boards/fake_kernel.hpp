// Linux on a board: a folder that stands for its root, and its drivers behind the system calls.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "fpga/boards/hardware/host.hpp"
#include "os/file.hpp"
#include "tests/boards/fake_fpga.hpp"

namespace ct::test {

using Node = std::unique_ptr<fpga::DeviceFile>;

// Each is what opening that driver's node gives.
Node uio_node(FakeFpga& fpga, const fpga::AddressRange& map, std::atomic<int>* interrupts);
Node memory_node(std::vector<std::byte>& memory);
Node artico3_node(FakeFpga& fpga);
Node xdma_user_node(FakeFpga& fpga);
Node xdma_engine_node(FakeFpga& fpga);
Node xdma_event_node(FakeFpga& fpga, std::atomic<int>& interrupts);

// `store` returns an errno, or 0.
Node attribute_node(std::function<int(const std::string&)> store);

// It has whatever the board needs, until a test takes something away.
class FakeKernel final : public fpga::System {
 public:
  static constexpr std::size_t kBufferBytes = 8192;

  FakeKernel(const fpga::Board& board, Shell& shell);

  fpga::Host host() { return fpga::Host::at(path("sys"), *this); }

  // These take paths from the root.
  std::string path(const std::string& file) const { return root_.path() + "/" + file; }
  void write(const std::string& file, const std::string& line) const;
  std::string read(const std::string& file) const { return fpga::read_attribute(path(file)); }
  void remove(const std::string& file) const;

  fpga::Called<Node> open(const std::string& whole_path, int flags) override;
  fpga::Called<void> make_folder(const std::string& whole_path) override;
  fpga::Called<void> remove_folder(const std::string& whole_path) override;

  FakeFpga fpga;
  std::atomic<int> interrupts = 0;     // that reached a process
  std::map<std::string, int> refused;  // the errno for opening a path

 private:
  void add_node(const std::string& name, std::function<Node()> open);
  void add_attribute(const std::string& file, std::function<int(const std::string&)> store);
  void add_manager();
  void add_uio(const fpga::AddressRange& map);
  void add_dma_buffer();
  void add_xdma();
  int load_firmware(const std::string& name, bool partial);
  int apply_overlay(const std::string& folder, const std::string& name);

  os::TempFolder root_ = os::TempFolder::create().value();
  std::map<std::string, std::function<Node()>> nodes_;
  int uio_devices_ = 0;
  std::vector<std::byte> cached_buffer_;         // the DMA buffer as the CPU sees it
  std::map<std::string, std::string> overlays_;  // the region of each folder that is applied
};

inline const std::string kManager = "sys/class/fpga_manager/fpga0/";
inline const std::string kOverlays = "sys/kernel/config/device-tree/overlays/";

}  // namespace ct::test
