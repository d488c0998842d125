// The driver's own subjects of Device::answer. `words` are those after the subject.
#pragma once

#include <string>
#include <string_view>

#include "device/fpga/residency.hpp"

namespace ct::fpga {

// Takes the first word from the text, however it is spaced.
std::string_view take_word(std::string_view& words);

// Decimal, or hexadecimal after 0x.
Result<std::uint32_t> take_value(std::string_view& words, std::string_view what);

Result<void> check_ended(std::string_view words);

// JSON with each slot's counters. Any tenant may ask, so it names no kernel.
std::string answer_status(Residency& residency);

// "upset SLOT WORD BITS" or "hang SLOT".
Result<std::string> answer_fault(Residency& residency, std::string_view words);

// "SLOT": ends the chunk that it runs or leads, if any, as if that had hung. It does not wait.
Result<std::string> answer_abandon(Residency& residency, std::string_view words);

// "SLOT": resets it and forgets its design, and then runs `probe` there, if there is one.
Result<std::string> answer_test(Residency& residency, std::string_view words, LoadedKernel* probe);

}  // namespace ct::fpga
