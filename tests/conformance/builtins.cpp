// Every built-in kernel gives the reference's answers.
#include <filesystem>

#include "kernels/builtin.hpp"
#include "samples/machsuite_data.hpp"
#include "tests/conformance/harness.hpp"

namespace ct::conformance {

class BuiltinChecker {
 public:
  using Allocate = std::function<Arg(std::uint64_t)>;

  // A job with one group for each sample.
  BuiltinChecker(LoadedKernel& kernel, std::vector<samples::Sample> samples,
                 const Allocate& allocate)
      : kernel_(kernel), samples_(std::move(samples)) {
    for (std::size_t i = 0; i < parameters().size(); ++i) {
      const Access access = parameters()[i].access;
      args_.push_back(allocate(samples_[0][i].size() * (is_sliced(access) ? samples_.size() : 1)));
      if (access == Access::out) continue;
      for (std::size_t group = 0; group < samples_.size(); ++group) {
        std::ranges::copy(samples_[group][i], slice(i, group).begin());
      }
    }
  }

  Work work() const { return make_work(kernel_, args_, samples_.size()); }

  void check() const {
    for (std::size_t i = 0; i < parameters().size(); ++i) {
      for (std::size_t group = 0; group < samples_.size(); ++group) {
        EXPECT_EQ(samples::find_mismatch(parameters()[i].type, samples_[group][i], slice(i, group)),
                  std::nullopt)
            << kernel_.declaration().name << ", " << parameters()[i].name << ", group " << group;
      }
    }
  }

 private:
  const std::vector<Parameter>& parameters() const {
    return kernel_.declaration().signature.parameters;
  }
  std::span<std::byte> slice(std::size_t position, std::size_t group) const {
    const std::size_t bytes = samples_[group][position].size();
    return {args_[position].host + group * bytes % args_[position].bytes, bytes};
  }

  LoadedKernel& kernel_;
  std::vector<samples::Sample> samples_;
  std::vector<Arg> args_;
};

namespace {

// MachSuite's own input and answer, where its files are at hand.
std::optional<samples::Sample> published_sample(std::string_view kernel) {
  if (!std::filesystem::exists(samples::machsuite_folder())) return std::nullopt;
  return must(samples::read_machsuite(kernel));
}

std::vector<samples::Sample> generate(std::string_view kernel, DeviceKind kind) {
  std::vector<samples::Sample> generated;
  for (std::uint64_t seed = 1; seed <= 7; ++seed) {
    generated.push_back(must(samples::generate(kernel, kind, seed)));
  }
  return generated;
}

// A device that lacks one must say so.
bool lacks_builtin(Device& device, const Target& target, std::string_view name) {
  if (target.can.has_builtin(name)) return false;
  EXPECT_EQ(error_of(device.load({std::string(name), ""})).status, COTENANT_NOT_FOUND) << name;
  return true;
}

}  // namespace

TEST_P(Conformance, MachSuiteKernelsMatchTheReference) {
  for (const std::string_view name : samples::machsuite_kernels()) {
    if (lacks_builtin(device(), GetParam(), name)) continue;
    auto cases = generate(name, GetParam().variants);
    const auto published = published_sample(name);
    if (published) cases.push_back(*published);
    RecordProperty(std::string(name) + "_published", published ? "checked" : "absent");
    const BuiltinChecker checker(load_builtin(std::string(name)), cases,
                                 [&](std::uint64_t bytes) { return zeros(bytes); });
    run(checker.work(), kSlots, 2);
    checker.check();
  }
}

TEST_P(Conformance, OtherBuiltinsMatchTheReference) {
  for (const std::span<const std::string_view> names :
       {samples::probe_kernels(), samples::accelerator_kernels(), samples::application_kernels()}) {
    for (const std::string_view name : names) {
      if (lacks_builtin(device(), GetParam(), name)) continue;
      const BuiltinChecker checker(load_builtin(std::string(name)),
                                   generate(name, GetParam().variants),
                                   [&](std::uint64_t bytes) { return zeros(bytes); });
      run(checker.work(), 2, 2);
      checker.check();
    }
  }
}

TEST_P(Conformance, EveryBuiltinLoadsWithTheSignatureOfItsCpuVariant) {
  for (const BuiltinKernel& builtin : builtin_kernels()) {
    if (lacks_builtin(device(), GetParam(), builtin.name)) continue;
    const Declaration expected = must(find_declaration(builtin.declaration, builtin.name));
    EXPECT_EQ(to_string(load_builtin(expected.name).declaration().signature),
              to_string(expected.signature));
  }
}

TEST_P(Conformance, SpinFollowsItsRecurrence) {
  const Words rounds{0, 1, 1000};
  std::vector<std::uint64_t> expected;
  for (const std::uint32_t count : rounds) {
    std::uint64_t state = 1;
    for (std::uint32_t i = 0; i < count; ++i)
      state = (state ^ state >> 32U) * 0x9e3779b97f4a7c15ULL;
    expected.push_back(state);
  }
  const Arg results = zeros(rounds.size() * sizeof(std::uint64_t));
  run(make_work(load_builtin("spin"), {holding(rounds), results}));
  EXPECT_EQ(results.read<std::uint64_t>(), expected);
}

}  // namespace ct::conformance
