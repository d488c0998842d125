#include "daemon/billing.hpp"

#include <algorithm>
#include <memory>

#include "core/deadline.hpp"
#include "os/clock.hpp"

namespace ct::daemon {
namespace {

using std::chrono::seconds;

// What a crash can lose. An idle meter is stored seldom, to spare a board's flash.
constexpr Nanos kTenantsSaveDelay = seconds(2);
constexpr Nanos kMetersSaveDelay = seconds(60);

constexpr std::int64_t kCoarseningGapS = 600;

// While the disk is full, a larger book is kept more coarsely.
constexpr std::size_t kMostUnsavedEntries = 50'000;
constexpr std::size_t kMostUnsavedGaps = 1000;

std::int64_t wall_second(Nanos at) { return (at + os::wall_time() - os::now()) / seconds(1); }

void shrink(store::Charges& charges) {
  if (charges.gaps.size() > kMostUnsavedGaps) charges.gaps.resize(kMostUnsavedGaps);
  if (charges.book.size() <= kMostUnsavedEntries) return;
  const std::int64_t length_s = std::rbegin(store::kCoarsenings)->length_s;
  for (const auto& [entry, amounts] : std::exchange(charges.book, {})) {
    energy::Entry coarse = entry;
    coarse.second -= coarse.second % length_s;
    charges.book[coarse] += amounts;
  }
}

}  // namespace

void Billing::save_within(Nanos delay) {
  save_at_ = std::min(save_at_.value_or(Nanos::max()), os::now() + delay);
}

void Billing::enter(Nanos at, const std::string& meter, std::span<const Line> lines) {
  const std::int64_t second = wall_second(at);
  for (const auto& [heading, tenant, amounts] : lines) {
    unsaved_.book[{second, heading, tenant ? tenant->name : "", meter}] += amounts;
    if (tenant) tenants_.charge(*tenant, os::now(), amounts.energy);
    save_within(tenant ? kTenantsSaveDelay : kMetersSaveDelay);
  }
}

void Billing::enter_gap(const energy::Gap& gap) {
  std::erase_if(unsaved_.gaps, [&](const energy::Gap& other) {
    return other.meter == gap.meter && other.begin == gap.begin;
  });
  unsaved_.gaps.push_back(gap);
  save_within(kMetersSaveDelay);
}

void Billing::begin_second(Nanos now) {
  const Nanos wall_time = os::wall_time();
  second_ = wall_time / seconds(1);
  collect_at_ = now + seconds(1) - wall_time % seconds(1);
}

void Billing::collect(Nanos now) {
  if (!collect_at_) return;
  bool holds = false;
  for (std::size_t id = 0; id < tenants_.all().size(); ++id) {
    Tenant& tenant = tenants_[TenantId(id)];
    holds |= tenant.usage.slots() > 0;
    for (DeviceIndex device = 0; device < devices_.size(); ++device) {
      Usage& usage = tenant.unbilled[device];
      const Nanos time = usage.in_period(now);
      if (time == Nanos{}) continue;
      usage.renew(now);
      unsaved_.book[{second_, energy::Heading::tenant, tenant.name, devices_[device].name}] +=
          {.time = time, .unmetered = is_measured_(device) ? Nanos{} : time};
      save_within(kTenantsSaveDelay);
    }
  }
  collect_at_.reset();
  if (holds) begin_second(now);
}

void Billing::read(Reader reader, std::function<void(const Result<std::string>&)> reply) {
  collect(os::now());
  const auto answer = std::make_shared<Result<std::string>>();
  // A failure to read is this request's alone, and must not undo what shares its transaction.
  journal_.write(
      [reader = std::move(reader), unsaved = unsaved_, answer](store::Database& database) {
        *answer = reader(database, unsaved);
        return Result<void>();
      },
      [reply = std::move(reply), answer](const Result<void>& done) {
        reply(done ? *answer : fail(done.error()));
      },
      store::Sync::soon);
}

std::optional<Nanos> Billing::next_deadline() const { return first_of({collect_at_, save_at_}); }

void Billing::step(Nanos now) {
  if (collect_at_ && now >= *collect_at_) collect(now);
  if (save_at_ && now >= *save_at_) save(now);
}

void Billing::save(Nanos now) {
  collect(now);
  save_at_.reset();
  if (unsaved_.empty()) return;
  const auto charges = std::make_shared<const store::Charges>(std::exchange(unsaved_, {}));
  const std::int64_t now_s = wall_second(now);
  const bool coarsens = std::abs(now_s - coarsened_s_) >= kCoarseningGapS;
  journal_.write(
      [charges, coarsens, now_s, last_s = coarsened_s_](store::Database& database) {
        const Result<void> added = store::add_charges(database, *charges);
        return added && coarsens ? store::coarsen_usage(database, now_s, last_s) : added;
      },
      [this, charges, coarsens, now_s](const Result<void>& saved) {
        if (saved && coarsens) coarsened_s_ = now_s;
        if (saved) return;
        unsaved_.add(*charges);
        shrink(unsaved_);
        save_within(kTenantsSaveDelay);
      },
      store::Sync::soon);
}

}  // namespace ct::daemon
