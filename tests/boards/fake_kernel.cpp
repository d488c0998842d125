#include "tests/boards/fake_kernel.hpp"

#include <algorithm>
#include <filesystem>

#include "core/text.hpp"
#include "fpga/boards/hardware/xdma.hpp"

namespace ct::test {
namespace {

namespace fs = std::filesystem;
using fpga::Board;

// By paths such as "/fragment@0/target-path". Empty if the blob is not sound.
std::map<std::string, std::string> read_flat_tree(const std::string& blob) {
  const auto cell = [&](std::size_t at) { return fpga::word_at(blob, at, fpga::ByteOrder::plain); };
  if (blob.size() < 40 || cell(0) != 0xD00DFEED || cell(4) != blob.size()) return {};
  std::map<std::string, std::string> properties;
  std::vector<std::string> nodes;
  for (std::size_t at = cell(8); cell(at) != 9; at = (at + 3) / 4 * 4) {
    const std::uint32_t token = cell(at);
    at += 4;
    if (token == 1) at += nodes.emplace_back(blob.c_str() + at).size() + 1;
    if (token == 2) nodes.pop_back();
    if (token != 3) continue;
    const std::string name = blob.c_str() + cell(12) + cell(at + 4);
    properties[join(nodes, "/") + "/" + name] = cell(at) == 0 ? "" : blob.c_str() + at + 8;
    at += 8 + cell(at);
  }
  return nodes.empty() ? properties : decltype(properties){};
}

}  // namespace

FakeKernel::FakeKernel(const Board& board, Shell& shell) : fpga(board, shell) {
  if (board.access == Board::Access::xdma) {
    add_xdma();
    return;
  }
  add_manager();
  if (board.access == Board::Access::artico3) {
    add_node(board.artico3_device, [this] { return artico3_node(fpga); });
  } else {
    add_uio(board.control);
    add_uio(board.data);
  }
  for (const fpga::AddressRange& range : board.other_registers()) add_uio(range);
  if (board.uio.cdma) add_dma_buffer();
}

void FakeKernel::write(const std::string& file, const std::string& line) const {
  fs::create_directories(fs::path(path(file)).parent_path());
  CT_ASSERT(os::write_file(path(file), {line, "\n"}));
}

void FakeKernel::remove(const std::string& file) const { fs::remove_all(path(file)); }

fpga::Called<Node> FakeKernel::open(const std::string& whole_path, int) {
  const std::string file = whole_path.substr(root_.path().size() + 1);
  if (!fs::exists(whole_path)) return tl::unexpected(ENOENT);
  if (refused.contains(file)) return tl::unexpected(refused.at(file));
  if (!file.starts_with(kOverlays)) return nodes_.at(file)();
  return attribute_node([this, folder = file.substr(0, file.rfind('/'))](const std::string& name) {
    return apply_overlay(folder, name);
  });
}

fpga::Called<void> FakeKernel::make_folder(const std::string& whole_path) {
  if (fs::exists(whole_path)) return tl::unexpected(EEXIST);
  const std::string folder = whole_path.substr(root_.path().size() + 1);
  write(folder + "/path", "");
  write(folder + "/status", "unapplied");
  return {};
}

fpga::Called<void> FakeKernel::remove_folder(const std::string& whole_path) {
  if (fs::remove_all(whole_path) == 0) return tl::unexpected(ENOENT);
  overlays_.erase(whole_path.substr(root_.path().size() + 1));
  return {};
}

void FakeKernel::add_node(const std::string& name, std::function<Node()> open) {
  write("dev/" + name, "");
  nodes_["dev/" + name] = std::move(open);
}

void FakeKernel::add_attribute(const std::string& file,
                               std::function<int(const std::string&)> store) {
  write(file, "0");
  nodes_[file] = [store = std::move(store)] { return attribute_node(store); };
}

void FakeKernel::add_manager() {
  fs::create_directories(path("lib/firmware"));
  write(kManager + "name", "Xilinx Zynq FPGA Manager");
  write(kManager + "state", "operating");
  add_attribute(kManager + "flags", [this](const std::string& text) {
    write(kManager + "flags", text);
    return 0;
  });
  add_attribute(kManager + "firmware", [this](const std::string& name) {
    return load_firmware(name, (std::stoul(read(kManager + "flags"), nullptr, 16) & 1U) != 0);
  });
  if (fpga.board.loading != Board::Loading::overlay) return;
  fs::create_directories(path(kOverlays));
  std::vector<std::string> regions = fpga.board.overlay.regions;
  regions.push_back(fpga.board.overlay.static_region);
  for (const std::string& region : regions)
    write("sys/firmware/devicetree/base" + region + "/compatible", "fpga-region");
}

void FakeKernel::add_uio(const fpga::AddressRange& map) {
  const std::string name = fmt::format("uio{}", uio_devices_++);
  const std::string folder = "sys/class/uio/" + name + "/maps/map0/";
  const std::uint64_t skipped = map.address % fpga::page_bytes();
  const fpga::AddressRange pages{"", map.address - skipped, map.bytes + skipped};
  write(folder + "addr", fmt::format("{:#018x}", pages.address));
  write(folder + "size", fmt::format("{:#018x}", pages.bytes));
  write(folder + "offset", fmt::format("{:#x}", skipped));
  write("sys/module/uio_pdrv_genirq/initstate", "live");
  const bool interrupts_here = map.address == fpga.board.control.address;
  add_node(name,
           [=, this] { return uio_node(fpga, pages, interrupts_here ? &interrupts : nullptr); });
}

// Not coherent: each side sees the other's writes only once they are synchronised.
void FakeKernel::add_dma_buffer() {
  const std::string folder = "sys/class/u-dma-buf/" + fpga.board.uio.buffer + "/";
  cached_buffer_.resize(kBufferBytes);
  fpga.dma_buffer.resize(kBufferBytes);
  write(folder + "phys_addr", fmt::format("{:#018x}", FakeFpga::kBufferAddress));
  write(folder + "size", std::to_string(kBufferBytes));
  write(folder + "dma_coherent", "0");
  add_node(fpga.board.uio.buffer, [this] { return memory_node(cached_buffer_); });
  for (const char* name : {"sync_offset", "sync_size", "sync_direction"}) {
    add_attribute(folder + name, [this, file = folder + name](const std::string& text) {
      write(file, text);
      return 0;
    });
  }
  const auto copying = [=, this](const std::vector<std::byte>& from, std::vector<std::byte>& to) {
    return [=, this, &from, &to](const std::string&) {
      const std::size_t offset = std::stoul(read(folder + "sync_offset"));
      const std::size_t bytes = std::stoul(read(folder + "sync_size"));
      if (offset + bytes > kBufferBytes) return EINVAL;
      std::copy_n(from.data() + offset, bytes, to.data() + offset);
      return 0;
    };
  };
  add_attribute(folder + "sync_for_device", copying(cached_buffer_, fpga.dma_buffer));
  add_attribute(folder + "sync_for_cpu", copying(fpga.dma_buffer, cached_buffer_));
}

void FakeKernel::add_xdma() {
  write("sys/module/xdma/initstate", "live");
  for (const std::string& kind : fpga::xdma_node_kinds(fpga.board)) {
    add_node("xdma0_" + kind, [this, kind] {
      if (kind == "user") return xdma_user_node(fpga);
      return kind.starts_with("events") ? xdma_event_node(fpga, interrupts)
                                        : xdma_engine_node(fpga);
    });
  }
}

int FakeKernel::load_firmware(const std::string& name, bool partial) {
  const auto end = [&](const char* state, int code) {
    write(kManager + "state", state);
    write(kManager + "status", code == EIO ? "reconfig CRC error" : "");
    return code;
  };
  const Result<std::string> bytes = os::read_file(path("lib/firmware/" + name), 1U << 24U);
  if (!bytes) return end("firmware request error", ENOENT);
  const std::size_t sync = bytes->substr(0, 128).find("\x66\x55\x99\xAA");
  if (!partial && sync % 4 != 0) return end("write init error", EINVAL);
  return fpga.configure(*bytes, partial) ? end("operating", 0) : end("write error", EIO);
}

// The write succeeds whatever becomes of the overlay.
int FakeKernel::apply_overlay(const std::string& folder, const std::string& name) {
  if (!read(folder + "/path").empty()) return EPERM;
  auto tree = read_flat_tree(os::read_file(path("lib/firmware/" + name), 4096).value_or(""));
  const std::string region = tree["/fragment@0/target-path"];
  const bool taken =
      std::ranges::any_of(overlays_, [&](auto& one) { return one.second == region; });
  if (taken || read("sys/firmware/devicetree/base" + region + "/compatible").empty()) return 0;
  const bool partial = tree.contains("/fragment@0/__overlay__/partial-fpga-config");
  if (load_firmware(tree["/fragment@0/__overlay__/firmware-name"], partial) != 0) return 0;
  fpga.note("apply to " + region);
  overlays_[folder] = region;
  write(folder + "/path", name);
  write(folder + "/status", "applied");
  return 0;
}

}  // namespace ct::test
