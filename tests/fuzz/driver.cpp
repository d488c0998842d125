// Stands in for libFuzzer under any compiler.
//
//   fuzz_test TARGET FOLDER [COUNT]   runs the seeds in the folder, then so many mutations
//   fuzz_test TARGET FILE             runs that input alone
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "core/rng.hpp"
#include "core/text.hpp"
#include "targets.hpp"

namespace {

namespace fs = std::filesystem;
using ct::fuzz::Target;

constexpr std::uint64_t kMutations = 400;

// For the signal handler.
std::string_view running;
std::string failure_path;

void save_failure(int signal) {
  const auto put = [](int fd, std::string_view text) {
    return ::write(fd, text.data(), text.size()) >= 0;
  };
  if (put(::creat(failure_path.c_str(), 0644), running)) {
    put(STDERR_FILENO, "the input is in ");
    put(STDERR_FILENO, failure_path);
    put(STDERR_FILENO, "\n");
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void run(const Target& target, std::string_view input) {
  // With no spare bytes behind it, so that a sanitizer sees a read beyond its end.
  const std::vector<std::uint8_t> bytes(input.begin(), input.end());
  running = input;
  target.run(bytes.data(), bytes.size());
  running = {};
}

std::string read(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

void mutate(std::string& input, std::string_view donor, ct::Rng& rng) {
  constexpr std::array kMarks = {"\"", "\n", "\x1b", ",", " ", "-", "\u00A0", "\uFEFF"};
  constexpr std::array kNumbers = {"0",     "-1",     "1024", "1e-9",       "1e12",
                                   "1e308", "5e-324", "nan",  "4294967296", "18446744073709551616"};
  const std::size_t at = rng.below(input.size() + 1);
  switch (rng.below(7)) {
    case 0:
      input.replace(at, 1, 1, static_cast<char>(rng.next()));
      break;
    case 1:
      input.replace(at, rng.below(2), kMarks[rng.below(kMarks.size())]);
      break;
    case 2:
      input.erase(at, 1 + rng.below(8));
      break;
    case 3:
      input.insert(at, donor.substr(rng.below(donor.size() + 1)).substr(0, 1 + rng.below(32)));
      break;
    case 4:
      input.resize(at);
      break;
    default:
      const std::size_t first = std::min(input.find_first_of("0123456789", at), input.size());
      input.replace(first, input.find_first_not_of("0123456789.", first) - first,
                    kNumbers[rng.below(kNumbers.size())]);
  }
}

int run_seeds(const Target& target, const fs::path& folder, std::uint64_t mutations) {
  std::vector<std::string> seeds;
  for (const fs::path& path : fs::directory_iterator(folder)) seeds.push_back(read(path));
  if (seeds.empty()) {
    std::fprintf(stderr, "there are no seeds in %s\n", folder.c_str());
    return 1;
  }
  std::sort(seeds.begin(), seeds.end());
  failure_path = fs::absolute(std::string(target.name) + ".failure");
  for (const int signal : {SIGABRT, SIGBUS, SIGFPE, SIGSEGV}) std::signal(signal, save_failure);

  run(target, "");
  for (const std::string& seed : seeds) run(target, seed);
  ct::Rng rng(1);
  for (std::uint64_t i = 0; i < mutations; ++i) {
    std::string input = seeds[rng.below(seeds.size())];
    const std::string& donor = seeds[rng.below(seeds.size())];
    for (auto left = 1 + rng.below(3); left > 0; --left) mutate(input, donor, rng);
    run(target, input);
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  const auto mutations = argc == 4 ? ct::parse_unsigned(argv[3]) : kMutations;
  const bool well_formed = (argc == 3 || argc == 4) && mutations && fs::exists(argv[2]);
  for (const Target& target : ct::fuzz::targets()) {
    if (!well_formed || target.name != argv[1]) continue;
    if (fs::is_directory(argv[2])) return run_seeds(target, argv[2], *mutations);
    run(target, read(argv[2]));
    return 0;
  }
  std::fputs("usage: fuzz_test TARGET FOLDER [COUNT] | TARGET FILE\n", stderr);
  return 2;
}
