// A graph's stages and values: whether they fit together, in which order, and where each stays.
#pragma once

#include <map>

#include "client/connection.hpp"

namespace ct::client {

class GraphPlan {
 public:
  static constexpr std::size_t kMaxStages = 1024;

  enum class Source : std::uint8_t { none, input, constant, stage };

  struct Value {
    std::string name;
    Source source = Source::none;
    std::size_t writer = 0;            // if a stage is the source
    std::vector<std::size_t> readers;  // stages, once for each parameter
    bool is_output = false;
    std::optional<ElementType> type;
    std::size_t storage = 0;             // the value whose buffer it has: its own, but for `inout`
    DeviceIndex home = wire::kNoDevice;  // of that buffer
  };

  struct Stage {
    cotenant_kernel* kernel;
    cotenant_job_options options;          // whose `device` is not kept
    wire::DeviceMask allowed;              // 0 if it names no device
    std::string device;                    // a name or a kind; empty: the planner's choice
    std::vector<std::size_t> reads;        // values
    std::vector<std::size_t> args;         // for each parameter, the value that it is left as
    DeviceIndex keeper = wire::kNoDevice;  // where it runs, if values can stay there
  };

  explicit GraphPlan(const cotenant_client& client) : client_(client) {}

  // A refusal changes nothing. The first two return the value's number.
  Result<std::size_t> add_source(std::string_view name, Source source);
  Result<std::size_t> add_output(std::string_view name);
  Result<void> add_stage(cotenant_kernel& kernel, std::span<const char* const> names,
                         const cotenant_job_options& options);

  // Once it has passed, the plan does not change.
  Result<void> check();

  const std::vector<Value>& values() const { return values_; }
  const std::vector<Stage>& stages() const { return stages_; }
  const std::vector<std::size_t>& order() const { return order_; }  // each after what it reads
  const Value* find(std::string_view name) const;

  // Such as "stage 1 (sobel)".
  std::string describe(std::size_t stage) const;

 private:
  Result<std::size_t> value_named(std::string_view name);
  Result<void> set_source(std::size_t value, Source source);
  Result<void> connect(const Parameter& parameter, std::string_view names, Stage& stage);
  Result<void> check_sources() const;
  Result<void> sort_stages();
  Result<void> share_storage();
  void choose_homes();

  const cotenant_client& client_;
  std::vector<Value> values_;
  std::map<std::string, std::size_t, std::less<>> numbers_;
  std::vector<Stage> stages_;
  std::vector<std::size_t> order_;
  bool is_checked_ = false;
};

}  // namespace ct::client
