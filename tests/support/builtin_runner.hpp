// Calls the built-in kernels' CPU variants directly.
#pragma once

#include <gtest/gtest.h>

#include "core/kernel_image.hpp"
#include "core/layout.hpp"
#include "kernels/builtin.hpp"
#include "samples/bytes.hpp"

namespace ct {

using samples::Bytes;
using samples::Sample;

// One kernel on one slot, whose scratch lasts from group to group.
class Runner {
 public:
  explicit Runner(std::string_view name)
      : kernel_(*find_builtin(name)),
        declaration_(find_declaration(kernel_.declaration, name).value()) {
    std::size_t position = parameters().size();
    for (const Parameter& parameter : declaration_.scratch) {
      scratch_.emplace_back(parameter.row_bytes());
      group_.args[position++] = {scratch_.back().data(), parameter.row_elements};
    }
    if (kernel_.setup != nullptr) kernel_.setup(&group_);
  }

  // Replaces the outputs, and returns the code of a failure or 0.
  std::int32_t run(Sample& arguments) {
    for (std::size_t i = 0; i < parameters().size(); ++i) {
      Bytes& slice = arguments.at(i);
      if (parameters()[i].access == Access::out) slice.assign(slice.size(), std::byte{0xff});
      group_.args[i] = {slice.data(), slice.size() / size_of(parameters()[i].type)};
    }
    status_ = 0;
    kernel_.entry(&group_);
    return status_;
  }

  void expect_right(const Sample& sample) {
    std::vector<std::uint64_t> sizes;
    for (const Bytes& slice : sample) sizes.push_back(slice.size());
    Layout layout{};
    ASSERT_TRUE(lay_out(declaration_.signature, sizes, 0, layout));
    ASSERT_EQ(layout.groups, 1U);
    Sample actual = sample;
    ASSERT_EQ(run(actual), 0);
    for (std::size_t i = 0; i < sample.size(); ++i) {
      EXPECT_EQ(samples::find_mismatch(parameters()[i].type, sample[i], actual[i]), std::nullopt)
          << parameters()[i].name;
    }
  }

 private:
  const std::vector<Parameter>& parameters() const { return declaration_.signature.parameters; }

  const BuiltinKernel& kernel_;
  Declaration declaration_;
  std::vector<Bytes> scratch_;
  std::int32_t status_ = 0;
  cotenant_group group_{.groups = 1, .status = &status_};
};

inline Sample sample_of(std::string_view kernel, std::uint64_t seed = 1) {
  return samples::generate(kernel, DeviceKind::cpu, seed).value();
}

// The status of a valid sample in which one 32-bit element is replaced.
inline std::int32_t status_with(std::string_view kernel, std::size_t argument, std::size_t element,
                                std::uint32_t value) {
  Sample sample = sample_of(kernel);
  auto words = samples::from_bytes<std::uint32_t>(sample[argument]);
  words.at(element) = value;
  sample[argument] = samples::to_bytes(words);
  return Runner(kernel).run(sample);
}

}  // namespace ct
