#include "client/graph_plan.hpp"

#include <algorithm>
#include <bit>

namespace ct::client {

const GraphPlan::Value* GraphPlan::find(std::string_view name) const {
  const auto found = numbers_.find(name);
  return found == numbers_.end() ? nullptr : &values_[found->second];
}

std::string GraphPlan::describe(std::size_t stage) const {
  return fmt::format("stage {} ({})", stage, stages_[stage].kernel->name);
}

Result<std::size_t> GraphPlan::value_named(std::string_view name) {
  if (is_checked_) return fail(COTENANT_INVALID, "the graph has been checked, and cannot change");
  if (!is_identifier(name)) {
    return fail(COTENANT_INVALID,
                "'{}' is no name for a value; use letters, digits and underscores",
                printable(name));
  }
  const auto [entry, is_new] = numbers_.emplace(name, values_.size());
  if (is_new) values_.push_back({.name = entry->first, .storage = entry->second});
  return entry->second;
}

Result<void> GraphPlan::set_source(std::size_t value, Source source) {
  Value& own = values_[value];
  if (own.source != Source::none) {
    return fail(COTENANT_INVALID, "value '{}' has two sources; give one of them another name",
                own.name);
  }
  own.source = source;
  own.writer = stages_.size();
  return {};
}

Result<std::size_t> GraphPlan::add_source(std::string_view name, Source source) {
  CT_ASSIGN(const std::size_t value, value_named(name));
  CT_TRY(set_source(value, source));
  return value;
}

Result<std::size_t> GraphPlan::add_output(std::string_view name) {
  CT_ASSIGN(const std::size_t value, value_named(name));
  values_[value].is_output = true;
  return value;
}

Result<void> GraphPlan::connect(const Parameter& parameter, std::string_view names, Stage& stage) {
  const auto use = [&](std::string_view name) -> Result<std::size_t> {
    CT_ASSIGN(const std::size_t value, value_named(name));
    const ElementType known = values_[value].type.value_or(parameter.type);
    values_[value].type = known;
    if (known == parameter.type) return value;
    return fail(COTENANT_INVALID, "'{}' takes {}, but value '{}' holds {}", parameter.name,
                name_of(parameter.type), name, name_of(known));
  };
  if ((parameter.access == Access::inout) != (names.find('>') != std::string_view::npos)) {
    return fail(
        COTENANT_INVALID,
        "'{}' is {}; only an inout parameter has two names, and it must, as in before>after",
        parameter.name, name_of(parameter.access));
  }
  if (parameter.access != Access::out) {
    CT_ASSIGN(const std::size_t read, use(trim(take_until(names, '>'))));
    values_[read].readers.push_back(stages_.size());
    stage.reads.push_back(read);
  }
  if (!is_written(parameter.access)) {
    stage.args.push_back(stage.reads.back());
    return {};
  }
  CT_ASSIGN(const std::size_t written, use(trim(names)));
  CT_TRY(set_source(written, Source::stage));
  if (parameter.access == Access::inout) values_[written].storage = stage.reads.back();
  stage.args.push_back(written);
  return {};
}

Result<void> GraphPlan::add_stage(cotenant_kernel& kernel, std::span<const char* const> names,
                                  const cotenant_job_options& options) {
  const auto build = [&]() -> Result<Stage> {
    if (is_checked_) return fail(COTENANT_INVALID, "the graph has been checked, and cannot change");
    if (kernel.client != &client_) return fail(COTENANT_INVALID, "it is another client's");
    if (stages_.size() == kMaxStages)
      return fail(COTENANT_LIMIT, "a graph has at most {} stages", kMaxStages);
    if (options.deadline_ns != 0)
      return fail(COTENANT_INVALID, "a stage has no deadline of its own; give the graph one");
    CT_TRY(wire::check_redundancy(options.redundancy));
    CT_TRY(check_argument_count(kernel.signature, names.size()));
    Stage stage{&kernel, options, 0, options.device != nullptr ? options.device : ""};
    CT_ASSIGN(const wire::DeviceMask named, client_.control().select(options.device));
    if ((named & kernel.devices) == 0) {
      return fail(COTENANT_NOT_FOUND, "it has no variant for {}; see `cotenant kernel list`",
                  stage.device.empty() ? "any device here" : stage.device);
    }
    if (options.device != nullptr) stage.allowed = named;
    for (std::size_t i = 0; i < names.size(); ++i)
      CT_TRY(connect(kernel.signature.parameters[i], names[i] != nullptr ? names[i] : "", stage));
    return stage;
  };
  std::vector<Value> before = values_;
  Result<Stage> stage = build();
  if (stage) {
    stages_.push_back(std::move(*stage));
    return {};
  }
  values_ = std::move(before);
  std::erase_if(numbers_, [&](const auto& entry) { return entry.second >= values_.size(); });
  return fail(stage.error().status, "kernel '{}': {}", kernel.name, stage.error().message);
}

Result<void> GraphPlan::check_sources() const {
  if (stages_.empty()) return fail(COTENANT_INVALID, "the graph has no stage");
  std::vector<std::string> known;
  for (const Value& value : values_) {
    if (value.source != Source::none) known.push_back(value.name);
  }
  for (const Value& value : values_) {
    if (value.source != Source::none) continue;
    const auto guess = closest(value.name, known);
    return fail(COTENANT_INVALID,
                "{} value '{}', which is no input or constant, and no stage writes it{}",
                value.readers.empty() ? "an output is" : describe(value.readers[0]) + " reads",
                value.name, guess ? fmt::format("; did you mean '{}'?", *guess) : "");
  }
  return {};
}

Result<void> GraphPlan::sort_stages() {
  order_.clear();
  std::vector<bool> is_sorted(stages_.size());
  const auto awaited_by = [&](std::size_t stage) -> const Value* {
    for (const std::size_t read : stages_[stage].reads) {
      const Value& value = values_[read];
      if (value.source == Source::stage && !is_sorted[value.writer]) return &value;
    }
    return nullptr;
  };
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
      if (is_sorted[stage] || awaited_by(stage) != nullptr) continue;
      is_sorted[stage] = has_grown = true;
      order_.push_back(stage);
    }
  }
  if (order_.size() == stages_.size()) return {};

  // Each of the rest awaits another, so following them for long enough ends on a cycle.
  std::size_t start = std::find(is_sorted.begin(), is_sorted.end(), false) - is_sorted.begin();
  for (std::size_t step = 0; step < stages_.size(); ++step) start = awaited_by(start)->writer;
  std::string cycle = describe(start);
  std::size_t stage = start;
  do {
    const Value& value = *awaited_by(stage);
    cycle += fmt::format("{} needs '{}' from {}", stage == start ? "" : ", which", value.name,
                         describe(value.writer));
    stage = value.writer;
  } while (stage != start);
  return fail(COTENANT_INVALID, "the graph has a cycle: {}", printable(cycle, 1000));
}

Result<void> GraphPlan::share_storage() {
  for (std::size_t number = 0; number < values_.size(); ++number) {
    const Value& changed = values_[values_[number].storage];
    if (values_[number].storage == number ||
        (changed.source != Source::constant && !changed.is_output && changed.readers.size() == 1)) {
      continue;
    }
    return fail(COTENANT_INVALID,
                "{} changes value '{}' in place, so that cannot also be a constant, an output, or "
                "read elsewhere",
                describe(values_[number].writer), changed.name);
  }
  for (const std::size_t stage : order_) {
    for (const std::size_t arg : stages_[stage].args)
      values_[arg].storage = values_[values_[arg].storage].storage;
  }
  return {};
}

void GraphPlan::choose_homes() {
  const Control& control = client_.control();
  for (Stage& stage : stages_) {
    const cotenant_kernel& kernel = *stage.kernel;
    // Other devices with memory of their own may well be slower than the CPU.
    const wire::DeviceMask unnamed = (kernel.devices & control.cpu_mask()) != 0
                                         ? control.select("cuda").value_or(0)
                                         : kernel.devices;
    const wire::DeviceMask keepers =
        kernel.keepers & (stage.allowed != 0 ? stage.allowed : unnamed);
    // Replicas are compared on the host.
    if (keepers == 0 || stage.options.redundancy > 1) continue;
    stage.keeper = static_cast<DeviceIndex>(std::countr_zero(keepers));
    stage.device = control.devices()[stage.keeper].name;
  }
  std::vector<std::optional<DeviceIndex>> homes(values_.size());
  const auto need_on = [&](const Value& value, DeviceIndex device) {
    std::optional<DeviceIndex>& home = homes[value.storage];
    home = home.value_or(device) == device ? device : wire::kNoDevice;
  };
  for (const Value& value : values_) {
    if (value.source == Source::input || value.is_output) need_on(value, wire::kNoDevice);
    if (value.source == Source::stage) need_on(value, stages_[value.writer].keeper);
    for (const std::size_t reader : value.readers) need_on(value, stages_[reader].keeper);
  }
  for (Value& value : values_) value.home = homes[value.storage].value_or(wire::kNoDevice);
}

Result<void> GraphPlan::check() {
  if (is_checked_) return {};
  CT_TRY(check_sources());
  CT_TRY(sort_stages());
  CT_TRY(share_storage());
  choose_homes();
  is_checked_ = true;
  return {};
}

}  // namespace ct::client
