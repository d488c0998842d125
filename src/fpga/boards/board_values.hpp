// The kinds of value in a board file. Each reader leaves `value` as it is if the key is absent.
#pragma once

#include <optional>

#include "formats/section.hpp"
#include "fpga/boards/hardware/board.hpp"

namespace ct::fpga {

Result<void> read_address(const formats::Section& section, std::string_view key,
                          std::uint64_t& value);

// An address, or a map of `address` and `size`. `usual` gives the name, and the size if none is.
Result<void> read_range(const formats::Section& section, std::string_view key, AddressRange usual,
                        std::optional<AddressRange>& value);

Result<void> read_index(const formats::Section& section, std::string_view key, std::uint32_t most,
                        std::optional<std::uint32_t>& value);
Result<void> read_index(const formats::Section& section, std::string_view key, std::uint32_t most,
                        std::uint32_t& value);

Result<void> read_timeout(const formats::Section& section, std::string_view key, Nanos& value);

// The name of one file in /dev or /sys.
Result<void> read_node_name(const formats::Section& section, std::string_view key,
                            std::string& value);

// The place of the word among `words`, whatever its letter case and punctuation.
Result<std::optional<std::size_t>> read_word(const formats::Section& section, std::string_view key,
                                             const std::vector<std::string>& words);

// `words` are in the order of the enumerators.
template <typename Enum>
Result<void> read_choice(const formats::Section& section, std::string_view key,
                         const std::vector<std::string>& words, Enum& value) {
  CT_ASSIGN(const std::optional<std::size_t> place, read_word(section, key, words));
  if (place) value = static_cast<Enum>(*place);
  return {};
}

}  // namespace ct::fpga
