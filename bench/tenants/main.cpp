#include "bench/options.hpp"
#include "bench/tenants/parts.hpp"

namespace ct::bench {
namespace {

constexpr std::string_view kUsage =
    R"(usage: bench_tenants [crowd] [spooler] [shares] [guarantee] [OPTION...]

parts (by default all), each with a daemon of its own whose state is under $TMPDIR:
  crowd        ps and submit, beside 500 clients and 100,000 queued jobs
  spooler      1,000 jobs of `true`, against task-spooler
  shares       the slot time of three tenants that contend, against their weights
  guarantee    how soon a guaranteed tenant's kernel starts, beside one that floods

options:
  --rounds 9     of crowd and spooler
  --seconds 10   of each case of shares and guarantee
)";

Result<void> run_parts(std::span<char*> words) {
  std::uint32_t rounds = 9;
  std::uint32_t seconds = 10;
  CT_ASSIGN(auto parts, parse_words(words, {{"--rounds", number(rounds, 1, 1000)},
                                            {"--seconds", number(seconds, 1, 600)}}));
  return run_named(parts, {{"crowd", [&] { return measure_crowd(rounds); }},
                           {"spooler", [&] { return compare_spoolers(rounds); }},
                           {"shares", [&] { return measure_shares(seconds); }},
                           {"guarantee", [&] { return measure_guarantee(seconds); }}});
}

}  // namespace
}  // namespace ct::bench

int main(int argc, char** argv) {
  using namespace ct::bench;
  return run_main("bench_tenants", kUsage, {argv + 1, argv + argc}, run_parts);
}
