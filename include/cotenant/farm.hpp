// The C++ wrapper over farm.h, whose contracts hold here too. Failures throw cotenant::Error.
//
// An argument is a number, or any contiguous range: a vector, an array, a span or a Buffer. Numbers
// must have the parameter's exact type; a structure, such as std::complex, is taken for its bytes.
#pragma once

#include <cotenant/farm.h>

#include <cotenant/cotenant.hpp>
#include <deque>
#include <numeric>
#include <optional>
#include <ranges>
#include <tuple>
#include <vector>

namespace cotenant {

struct FarmOptions {
  std::string devices{};  // names or kinds, with commas between; empty: all that can run the kernel
  std::int32_t priority = 0;
  std::uint32_t redundancy = 0;
  std::uint64_t groups = 0;  // of each batch; 0: as many as its arguments hold
};

struct FarmShare {
  std::string device;
  std::uint64_t groups = 0;  // done so far
  double groups_per_s = 0;   // as learned; 0 if it is not known
  std::string refusal;       // why it was left out, if it was
};

namespace detail {

struct FarmArgument {
  cotenant_memory memory;
  std::string type;  // as a signature has it; empty for a structure
  bool is_writable;
};

template <typename T>
std::string element_type() {
  if constexpr (std::is_arithmetic_v<T>) {
    // Whether a char has a sign depends on the processor, and text is passed as u8.
    const bool is_signed = std::is_signed_v<T> && !std::is_same_v<std::remove_cv_t<T>, char>;
    const char kind = std::is_floating_point_v<T> ? 'f' : is_signed ? 'i' : 'u';
    return kind + std::to_string(8 * sizeof(T));
  } else {
    static_assert(std::is_trivially_copyable_v<T>);
    return {};
  }
}

template <typename T>
FarmArgument farm_argument(T& argument) {
  if constexpr (std::is_arithmetic_v<T>) {
    std::span one(&argument, 1);
    return farm_argument(one);
  } else {
    auto* const data = std::ranges::data(argument);
    using Element = std::remove_pointer_t<decltype(data)>;
    return {{const_cast<std::remove_const_t<Element>*>(data),
             std::ranges::size(argument) * sizeof(Element)},
            element_type<Element>(),
            !std::is_const_v<Element>};
  }
}

template <typename T>
auto references_to(const T& single) {
  return std::tie(single);
}
template <typename... Parts>
const std::tuple<Parts...>& references_to(const std::tuple<Parts...>& several) {
  return several;
}

}  // namespace detail

// It learns the devices' speeds as it goes, and leaves them with the kernel for the next farm.
class Farm {
 public:
  explicit Farm(Kernel kernel, FarmOptions options = {})
      : kernel_(std::move(kernel)), options_(std::move(options)) {
    start_afresh();
  }

  // Takes every argument, outputs too, and returns when all are written.
  template <typename... Args>
  void run(Args&&... args) {
    push({detail::farm_argument(args)...});
    detail::check(cotenant_farm_wait(handle_.get(), COTENANT_FOREVER));
  }

  // For a kernel whose last parameter is its output, which this returns.
  template <typename Out, typename... Inputs>
  std::vector<Out> map(const Inputs&... inputs) {
    std::vector<Out> output = output_for<Out>(inputs...);
    run(inputs..., output);
    return output;
  }

  // Folds that output from the left, so the result does not depend on who did which part.
  template <typename Out, typename Total, typename Fold, typename... Inputs>
  Total reduce(Total total, Fold fold, const Inputs&... inputs) {
    const std::vector<Out> output = map<Out>(inputs...);
    return std::accumulate(output.begin(), output.end(), std::move(total), std::move(fold));
  }

  // As `map`, for batch after batch. `source()` gives a std::optional of one input or a std::tuple
  // of several, until that is empty. `sink` gets each std::vector<Out> in order.
  template <typename Out, typename Source, typename Sink>
  void stream(Source source, Sink sink) {
    using Inputs = typename std::invoke_result_t<Source&>::value_type;
    std::deque<std::pair<Inputs, std::vector<Out>>> batches;
    const auto deliver = [&](std::int64_t timeout_ns) {
      const cotenant_status status = cotenant_farm_wait(handle_.get(), timeout_ns);
      if (status == COTENANT_TIMEOUT) return false;
      detail::check(status);
      sink(std::move(batches.front().second));
      batches.pop_front();
      return true;
    };
    try {
      while (std::optional<Inputs> next = source()) {
        auto& batch = batches.emplace_back(std::move(*next), std::vector<Out>());
        const auto push_batch = [&](const auto&... inputs) {
          batch.second = output_for<Out>(inputs...);
          push({detail::farm_argument(inputs)..., detail::farm_argument(batch.second)});
        };
        std::apply(push_batch, detail::references_to(batch.first));
        while (!batches.empty() &&
               deliver(cotenant_farm_has_room(handle_.get()) != 0 ? 0 : COTENANT_FOREVER)) {
        }
      }
      while (!batches.empty()) deliver(COTENANT_FOREVER);
    } catch (...) {
      start_afresh();  // before the batches' memory goes
      throw;
    }
  }

  std::vector<FarmShare> shares() const {
    std::vector<FarmShare> all;
    for (std::size_t i = 0; i < cotenant_farm_device_count(handle_.get()); ++i) {
      cotenant_farm_share share{};
      share.size = sizeof share;
      detail::check(cotenant_farm_device(handle_.get(), i, &share));
      all.push_back({share.device, share.groups, share.groups_per_s,
                     share.refusal != nullptr ? share.refusal : ""});
    }
    return all;
  }

 private:
  void start_afresh() {
    handle_.reset();
    const cotenant_farm_options plain{sizeof plain, options_.priority,
                                      detail::or_null(options_.devices), options_.redundancy, 0};
    cotenant_farm* farm = nullptr;
    detail::check(cotenant_farm_create(kernel_.handle_, &plain, &farm));
    handle_ = {farm, {kernel_.connection_}};
  }

  template <typename Out, typename... Inputs>
  std::vector<Out> output_for(const Inputs&... inputs) const {
    const std::vector<detail::FarmArgument> args{
        detail::farm_argument(inputs)...,
        {{nullptr, COTENANT_UNKNOWN_SIZE}, detail::element_type<Out>(), true}};
    check_types(args);
    std::vector<std::size_t> bytes;
    bytes.reserve(args.size());
    for (const detail::FarmArgument& arg : args) bytes.push_back(arg.memory.bytes);
    std::uint64_t groups = options_.groups;
    detail::check(cotenant_kernel_lay_out(kernel_.handle_, bytes.data(), bytes.size(), &groups));
    return std::vector<Out>(bytes.back() / sizeof(Out));
  }

  void push(const std::vector<detail::FarmArgument>& args) {
    check_types(args);
    std::vector<cotenant_memory> memories;
    memories.reserve(args.size());
    for (const detail::FarmArgument& arg : args) memories.push_back(arg.memory);
    detail::check(
        cotenant_farm_push(handle_.get(), memories.data(), memories.size(), options_.groups));
  }

  // A wrong number of arguments is left for the library to refuse.
  void check_types(const std::vector<detail::FarmArgument>& args) const {
    if (args.size() != cotenant_kernel_parameter_count(kernel_.handle_)) return;
    for (std::size_t i = 0; i < args.size(); ++i) {
      cotenant_parameter parameter{};
      parameter.size = sizeof parameter;
      detail::check(cotenant_kernel_parameter(kernel_.handle_, i, &parameter));
      const auto refuse = [&](const std::string& why) {
        throw Error(COTENANT_INVALID, "argument '" + std::string(parameter.name) + "' " + why +
                                          "; the kernel takes (" +
                                          std::string(kernel_.signature()) + ")");
      };
      const bool is_written =
          parameter.access == COTENANT_OUT || parameter.access == COTENANT_INOUT;
      if (!args[i].type.empty() && args[i].type != parameter.type) refuse("holds " + args[i].type);
      if (is_written && !args[i].is_writable) refuse("is written, but cannot be");
      if (args[i].memory.bytes == COTENANT_UNKNOWN_SIZE && parameter.access != COTENANT_OUT)
        refuse("is no output, so use Farm::run");
    }
  }

  Kernel kernel_;
  FarmOptions options_;
  std::unique_ptr<cotenant_farm, detail::Freer<cotenant_farm, cotenant_farm_destroy>> handle_;
};

// Maps a kernel over its inputs, on every device that can run it.
template <typename Out, typename... Inputs>
std::vector<Out> farm(const Kernel& kernel, const Inputs&... inputs) {
  return Farm(kernel).map<Out>(inputs...);
}

}  // namespace cotenant
