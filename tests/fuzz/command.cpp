// The words of an exec: spec, quoted again, split into the same words.
#include "external/command.hpp"
#include "fuzz.hpp"

using namespace ct;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto words = external::split_words(fuzz::text_of(data, size));
  if (!fuzz::accepted(words)) return 0;
  std::string quoted;
  for (const std::string& word : *words) {
    quoted += " '";
    for (const char letter : word) quoted += letter == '\'' ? R"('\'')" : std::string{letter};
    quoted += '\'';
  }
  CT_ASSERT(external::split_words(quoted).value() == *words);
  return 0;
}
