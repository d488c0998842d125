#include "tests/streams/switch_bench.hpp"

#include <algorithm>
#include <cstring>

namespace ct::test {
namespace {

template <typename Bits>
void set_field(Bits& bits, std::uint32_t index, std::uint32_t width, std::uint32_t value) {
  const std::uint32_t mask = ((1U << width) - 1) << (index * width);
  bits = static_cast<Bits>((bits & ~mask) | value << (index * width));
}

bool bit_of(std::uint32_t bits, std::uint32_t index) { return (bits >> index & 1U) != 0; }

// Registers start with anything in them, so that a missing reset shows.
VerilatedContext* prepared(VerilatedContext& context, std::uint64_t seed) {
  context.threads(1);
  context.randReset(2);
  context.randSeed(static_cast<int>(seed) + 1);
  return &context;
}

}  // namespace

SwitchBench::SwitchBench(std::uint64_t seed) : rng_(seed), model_(prepared(context_, seed)) {
  model_.resetn = model_.reg_en = model_.isolate = model_.s_tvalid = model_.m_tready = 0;
  tick();
  tick();
  model_.resetn = 1;
}

void SwitchBench::tick() {
  for (const int level : {0, 1}) {
    model_.clk = level;
    model_.eval();
  }
}

void SwitchBench::drive(std::uint32_t index) {
  Port& port = ports_[index];
  set_field(model_.m_tready, index, 1, rng_.below(100) < port.ready_percent ? 1 : 0);
  port.is_offering |= !port.to_send.empty() && rng_.below(100) < port.offer_percent;
  set_field(model_.s_tvalid, index, 1, port.is_offering ? 1 : 0);
  if (!port.is_offering) return;
  const std::string_view rest = std::string_view(port.to_send.front()).substr(port.sent);
  const std::size_t bytes = std::min<std::size_t>(rest.size(), 4);
  std::memcpy(&model_.s_tdata[index], rest.data(), bytes);
  set_field(model_.s_tkeep, index, 4, (1U << bytes) - 1);
  set_field(model_.s_tlast, index, 1, rest.size() <= 4 && port.ends_frames ? 1 : 0);
}

void SwitchBench::observe(std::uint32_t index) {
  Port& port = ports_[index];
  if (port.is_offering && bit_of(model_.s_tready, index)) {
    port.is_offering = false;
    if ((port.sent += 4) >= port.to_send.front().size()) {
      port.to_send.pop_front();
      port.sent = 0;
    }
  }
  if (!bit_of(model_.m_tvalid & model_.m_tready, index)) return;
  for (std::uint32_t lane = 0; lane < 4; ++lane) {
    if (bit_of(model_.m_tkeep, 4 * index + lane))
      port.partial += static_cast<char>(model_.m_tdata[index] >> (8 * lane));
  }
  if (!bit_of(model_.m_tlast, index)) return;
  port.received.push_back(std::exchange(port.partial, {}));
  if (port.answer) port.to_send.push_back(port.answer(port.received.back()));
}

void SwitchBench::run(std::uint64_t cycles) {
  for (; cycles > 0; --cycles) {
    for (std::uint32_t index = 0; index < ports_.size(); ++index) {
      drive(index);
      observe(index);
    }
    const std::uint32_t waiting = model_.m_tvalid & ~std::uint32_t{model_.m_tready};
    const auto offered = model_.m_tdata;
    tick();
    for (std::uint32_t index = 0; index < ports_.size(); ++index) {
      // A port that is closed has its beat withdrawn, and wiped.
      const bool is_kept = bit_of(model_.m_tvalid, index);
      CT_ASSERT(!bit_of(waiting, index) || model_.m_tdata[index] == (is_kept ? offered[index] : 0));
    }
  }
}

bool SwitchBench::run_until(const std::function<bool()>& condition) {
  for (int round = 0; round < 20'000 && !condition(); ++round) run(50);
  return condition();
}

void SwitchBench::set_isolated(std::uint32_t slot, bool isolated) {
  set_field(model_.isolate, slot, 1, isolated ? 1 : 0);
}

void SwitchBench::load(std::uint32_t slot) {
  set_isolated(slot, true);
  run(1);
  ports_.at(slot) = {};
  set_isolated(slot, false);
}

Result<std::uint32_t> SwitchBench::read(std::uint32_t offset) {
  model_.reg_addr = offset / 4;
  model_.reg_en = 1;
  model_.reg_we = 0;
  run(1);
  model_.reg_en = 0;
  return model_.reg_rdata;
}

Result<void> SwitchBench::write(std::uint32_t offset, std::uint32_t value) {
  model_.reg_addr = offset / 4;
  model_.reg_wdata = value;
  model_.reg_en = model_.reg_we = 1;
  run(1);
  model_.reg_en = 0;
  return {};
}

}  // namespace ct::test
