#include "tests/conformance/fpga/harness.hpp"

#include <nlohmann/json.hpp>
#include <numeric>

#include "fpga/design.hpp"

namespace ct::conformance {

std::vector<std::uint64_t> counters(Device& device, const std::string& name) {
  const auto status = nlohmann::json::parse(must(device.answer("status", {})));
  std::vector<std::uint64_t> counts;
  for (const auto& slot : status.at("slots")) counts.push_back(slot.at(name));
  return counts;
}

std::uint64_t total(Device& device, const std::string& name) {
  const std::vector<std::uint64_t> counts = counters(device, name);
  return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
}

std::string ghost_image() { return fpga::to_image({.name = "ghost"}); }

Buffer::Buffer(Device& device, const Words& words)
    : mapping_(must(os::Mapping::anonymous(4 * words.size()))),
      memory_(must(device.attach(mapping_.bytes(), Residence::host))),
      arg_{memory_.get(), mapping_.bytes().data(), 0, 4 * words.size()} {
  std::memcpy(arg_.host, words.data(), 4 * words.size());
}

std::string snoop_once(Device& device, Slot& slot, LoadedKernel& snoop, Rng& rng) {
  constexpr std::size_t kBankWords = 32;
  Words key = random_words(1 + rng.below(kBankWords), rng.next());
  Words x = random_words(1 + rng.below(kBankWords), rng.next());
  const Words unwritten(kBankWords, 7);
  const std::array<Buffer, 7> buffers{{{device, key},
                                       {device, x},
                                       {device, Words(x.size())},
                                       {device, unwritten},
                                       {device, unwritten},
                                       {device, unwritten},
                                       {device, Words{7}}}};
  std::vector<Arg> args;
  args.reserve(buffers.size());
  for (const Buffer& buffer : buffers) args.push_back(buffer.arg());
  must(drive(slot, make_work(snoop, args)));

  Words y = x;
  key.resize(kBankWords);
  x.resize(kBankWords);
  for (std::size_t i = 0; i < y.size(); ++i) y[i] ^= key[i];
  std::string found;
  if (buffers[2].read() != y) found += "a wrong result; ";
  if (buffers[3].read() != key) found += "leftovers in the constant bank; ";
  if (buffers[4].read() != x) found += "leftovers in the input bank; ";
  if (buffers[5].read() != Words(kBankWords)) found += "leftovers in the output bank; ";
  if (buffers[6].read() != Words{0}) found += "leftovers in a register; ";
  return found;
}

}  // namespace ct::conformance
