// Writes the flattened form of the Devicetree Specification, version 17.
#include "fpga/boards/hardware/overlay.hpp"

namespace ct::fpga {
namespace {

class FlatTree {
 public:
  void begin_node(const std::string& name) {
    append_cell(structure_, kBeginNode);
    append_padded(name + '\0');
  }

  void end_node() { append_cell(structure_, kEndNode); }

  void add_text(const std::string& name, const std::string& text) { add(name, text + '\0'); }
  void add_flag(const std::string& name) { add(name, {}); }

  std::string finish() {
    append_cell(structure_, kEnd);
    constexpr std::size_t header_bytes = 40;
    const std::string reservations(16, '\0');  // the entry that ends an empty list
    const std::size_t structure_at = header_bytes + reservations.size();
    const std::size_t names_at = structure_at + structure_.size();
    const std::size_t header[] = {kMagic,        names_at + names_.size(),
                                  structure_at,  names_at,
                                  header_bytes,  kVersion,
                                  kOldestReader, /* the CPU that boots */ 0,
                                  names_.size(), structure_.size()};
    std::string blob;
    for (const std::size_t cell : header) append_cell(blob, cell);
    return blob + reservations + structure_ + names_;
  }

 private:
  static constexpr std::uint32_t kMagic = 0xD00DFEED;
  static constexpr std::uint32_t kVersion = 17;
  static constexpr std::uint32_t kOldestReader = 16;
  static constexpr std::uint32_t kBeginNode = 1;
  static constexpr std::uint32_t kEndNode = 2;
  static constexpr std::uint32_t kProperty = 3;
  static constexpr std::uint32_t kEnd = 9;

  static void append_cell(std::string& bytes, std::size_t value) {
    for (const unsigned shift : {24, 16, 8, 0}) bytes += static_cast<char>(value >> shift);
  }

  void append_padded(const std::string& bytes) {
    structure_ += bytes;
    structure_.resize((structure_.size() + 3) / 4 * 4);
  }

  void add(const std::string& name, const std::string& value) {
    append_cell(structure_, kProperty);
    append_cell(structure_, value.size());
    append_cell(structure_, names_.size());
    append_padded(value);
    names_ += name + '\0';
  }

  std::string structure_;
  std::string names_;
};

}  // namespace

std::string make_overlay(const std::string& region, const std::string& firmware_name,
                         const Loadable& loadable) {
  FlatTree tree;
  tree.begin_node("");
  tree.begin_node("fragment@0");
  tree.add_text("target-path", region);
  tree.begin_node("__overlay__");
  tree.add_text("firmware-name", firmware_name);
  if (loadable.slot) tree.add_flag("partial-fpga-config");
  if (loadable.encrypted) tree.add_flag("encrypted-fpga-config");
  for (int open_nodes = 3; open_nodes > 0; --open_nodes) tree.end_node();
  return tree.finish();
}

}  // namespace ct::fpga
