// A built-in kernel's arguments for many groups, each of them one sample.
#pragma once

#include <cotenant/cotenant.hpp>

#include "os/clock.hpp"
#include "samples/samples.hpp"

namespace ct::bench {

class SampledArguments {
 public:
  // They take about `bytes` in all. With a `home`, they stay on that device.
  SampledArguments(const cotenant::Client& client, const std::string& name, std::uint64_t bytes,
                   const std::string& home = "")
      : kernel_(client.kernel(name)),
        parameters_(parse_parameters(kernel_.signature()).value().signature.parameters),
        sample_(samples::generate(name, DeviceKind::cpu, 1).value()) {
    for (std::size_t i = 0; i < sample_.size(); ++i)
      group_bytes_ += is_sliced(parameters_[i].access) ? sample_[i].size() : 0;
    groups_ = std::max<std::uint64_t>(bytes / group_bytes_, 1);
    for (std::size_t i = 0; i < sample_.size(); ++i) {
      const std::size_t size = bytes_of(i, groups_);
      const auto& buffer = buffers_.emplace_back(
          home.empty() ? client.buffer<std::byte>(size) : client.buffer_on<std::byte>(home, size));
      for (std::size_t at = 0; at < size && parameters_[i].access != Access::out;
           at += sample_[i].size())
        std::ranges::copy(sample_[i], &buffer[at]);
      buffer.upload();
    }
  }

  std::uint64_t groups() const { return groups_; }
  std::uint64_t group_bytes() const { return group_bytes_; }

  cotenant::Future submit(std::uint64_t groups, const std::string& device) const {
    std::vector<cotenant_arg> args;
    for (std::size_t i = 0; i < buffers_.size(); ++i)
      args.push_back(buffers_[i].slice(0, bytes_of(i, groups)));
    return kernel_.with({.device = device}).submit(args);
  }

  // Of the first group, whose output is the last argument.
  Result<void> check_result() const {
    buffers_.back().download();
    const auto wrong = samples::find_mismatch(parameters_.back().type, sample_.back(),
                                              buffers_.back().span().first(sample_.back().size()));
    if (wrong) return fail(COTENANT_MISMATCH, "a result is wrong: {}", *wrong);
    return {};
  }

 private:
  std::size_t bytes_of(std::size_t position, std::uint64_t groups) const {
    return sample_[position].size() * (is_sliced(parameters_[position].access) ? groups : 1);
  }

  cotenant::Kernel kernel_;
  std::vector<Parameter> parameters_;
  samples::Sample sample_;
  std::uint64_t group_bytes_ = 0;
  std::uint64_t groups_ = 0;
  std::vector<cotenant::Buffer<std::byte>> buffers_;
};

}  // namespace ct::bench
