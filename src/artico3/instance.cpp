#include "artico3/instance.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace ct::artico3 {
namespace {

constexpr std::size_t kHeaderWords = sizeof(cotenant_a3_state) / 4;

// What the hardware gives for any register of a kernel that has none.
constexpr std::uint32_t kNoRegisters = 0xDEADBEEF;

}  // namespace

Result<void> checked(cotenant_status status) {
  if (status == COTENANT_OK) return {};
  return fail(Error{status, cotenant_last_error()});
}

Result<void> SharedWords::resize(std::size_t count) {
  if (!buffer_ || 4 * count > cotenant_buffer_size(buffer_.get())) {
    cotenant_buffer* larger = nullptr;
    CT_TRY(checked(cotenant_buffer_create(client_, 4 * std::max<std::size_t>(count, 1), &larger)));
    buffer_.reset(larger);
  }
  count_ = count;
  return {};
}

Result<void> SharedWords::assign(std::span<const std::uint32_t> from) {
  CT_TRY(resize(from.size()));
  std::ranges::copy(from, words().begin());
  return {};
}

std::span<std::uint32_t> SharedWords::words() const {
  return {static_cast<std::uint32_t*>(cotenant_buffer_data(buffer_.get())), count_};
}

cotenant_arg SharedWords::argument() const {
  return {buffer_.get(), 0, 4 * std::max<std::size_t>(count_, 1)};
}

Result<std::unique_ptr<Instance>> Instance::load(cotenant_client* client, const Code& code,
                                                 const Shape& shape, std::string device) {
  auto instance = std::make_unique<Instance>(client, shape, std::move(device));
  CT_TRY(instance->state_.resize(kHeaderWords + shape.registers + shape.words()));
  cotenant_kernel* kernel = nullptr;
  CT_TRY(checked(cotenant_kernel_load(client, code.image.data(), code.image.size(),
                                      code.name.c_str(), &kernel)));
  instance->kernel_.reset(kernel);
  return instance;
}

Instance::Instance(cotenant_client* client, const Shape& shape, std::string device)
    : shape_(shape),
      device_(std::move(device)),
      plan_(client),
      sent_(client),
      received_(client),
      state_(client),
      places_(client) {}

cotenant_a3_state& Instance::header() const {
  return *reinterpret_cast<cotenant_a3_state*>(state_.words().data());
}

std::span<std::uint32_t> Instance::registers() const {
  return state_.words().subspan(kHeaderWords, shape_.registers);
}

void Instance::forget_stamp() const { std::ranges::fill(header().stamp, 0); }

std::uint32_t Instance::read_register(std::uint32_t index) const {
  if (shape_.registers == 0) return kNoRegisters;
  return index < shape_.registers ? registers()[index] : 0;
}

void Instance::write_register(std::uint32_t index, std::uint32_t value) {
  if (index < shape_.registers) registers()[index] = value;
}

void Instance::write_memory(std::uint32_t offset, std::span<const std::uint32_t> words) {
  std::ranges::copy(words, state_.words().last(shape_.words()).subspan(offset).begin());
  forget_stamp();
}

void Instance::reset() {
  std::ranges::fill(registers(), 0);
  owes_reset_ = true;
}

void Instance::copy_state(const Instance& other) {
  std::ranges::copy(other.state_.words(), state_.words().begin());
  owes_reset_ = other.owes_reset_;
  forget_stamp();
}

Result<void> Instance::start(cotenant_a3_plan plan, const SharedWords& sent,
                             std::span<const std::uint32_t> places, std::uint32_t redundancy) {
  if (std::exchange(owes_reset_, false)) {
    // A job of its own, since the registers may have been written after it.
    const std::vector<std::uint32_t> written(registers().begin(), registers().end());
    CT_TRY(start({.flags = COTENANT_A3_RESET}, sent, places, redundancy));
    CT_TRY(finish());
    std::ranges::copy(written, registers().begin());
  }
  CT_TRY(plan_.assign(std::bit_cast<std::array<std::uint32_t, sizeof plan / 4>>(plan)));
  CT_TRY(places_.assign(places));
  CT_TRY(received_.resize(std::size_t{plan.rounds} * plan.received_words));
  const std::array arguments{plan_.argument(), sent.argument(), received_.argument(),
                             state_.argument(), places_.argument()};
  const cotenant_job_options options{
      .size = sizeof options, .groups = 1, .device = device_.c_str(), .redundancy = redundancy};
  cotenant_job* job = nullptr;
  CT_TRY(checked(cotenant_submit(kernel_.get(), arguments.data(),
                                 arguments.size() - (places.empty() ? 1 : 0), &options, &job)));
  job_.reset(job);
  return {};
}

Result<cotenant_job_info> Instance::finish() {
  const auto job = std::move(job_);
  cotenant_job_info info{.size = sizeof info};
  const cotenant_status status = cotenant_wait(job.get(), COTENANT_FOREVER, &info);
  // In ARTICo³ only the counters show a mismatch.
  if (status != COTENANT_MISMATCH) CT_TRY(checked(status));
  return info;
}

}  // namespace ct::artico3
