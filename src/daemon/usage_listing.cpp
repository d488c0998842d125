#include "daemon/usage_listing.hpp"

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "daemon/billing.hpp"
#include "daemon/json.hpp"
#include "daemon/power.hpp"
#include "os/clock.hpp"

namespace ct::daemon {
namespace {

using energy::Amounts;
using energy::Heading;

constexpr std::size_t kMostPeriods = 2000;
constexpr std::size_t kMostLines = 50'000;
constexpr std::size_t kMostGapsListed = 100;

struct MeterLines {
  Amounts meter;
  Amounts idle;
  Amounts unassigned;
  Amounts tenants;
};

// Of one period.
struct Sheet {
  std::map<std::string, MeterLines> meters;
  std::map<std::string, std::map<std::string, Amounts>> tenants;  // and then by device
  Amounts other_tenants;
};

Json joules_if(bool known, energy::Microjoules energy) {
  return value_if(known, energy::to_joules(energy));
}

const char* quality_of(bool known, const char* quality) { return known ? quality : "unavailable"; }

Json describe_use(const Amounts& use, bool has_meter) {
  const bool known =
      has_meter && (use.energy != 0 || use.unmetered == Nanos{} || use.unmetered < use.time);
  return {{"slot_s", to_seconds(use.time)},
          {"energy_j", joules_if(known, use.energy)},
          {"energy_quality", quality_of(known, "estimated")},
          {"unmetered_slot_s", to_seconds(use.unmetered)}};
}

Json describe_lines(const MeterLines& lines) {
  const bool known = lines.meter.time > Nanos{};
  return {{"meter_j", joules_if(known, lines.meter.energy)},
          {"meter_quality", quality_of(known, "measured")},
          {"idle_j", joules_if(known, lines.idle.energy)},
          {"idle_quality", quality_of(known, "estimated")},
          {"unassigned_j", joules_if(known, lines.unassigned.energy)},
          {"unassigned_quality", quality_of(known, "estimated")},
          {"tenants_j", joules_if(known, lines.tenants.energy)},
          {"tenants_quality", quality_of(known, "estimated")}};
}

Json describe_sheet(const Sheet& sheet, std::int64_t since_s, std::int64_t until_s) {
  MeterLines all;
  Json meters = Json::array();
  for (const auto& [name, lines] : sheet.meters) {
    for (const auto line :
         {&MeterLines::meter, &MeterLines::idle, &MeterLines::unassigned, &MeterLines::tenants}) {
      all.*line += lines.*line;
    }
    if (lines.meter.time == Nanos{}) continue;
    meters.push_back({{"name", name}, {"measured_s", to_seconds(lines.meter.time)}});
    meters.back().update(describe_lines(lines));
  }
  const bool has_meter = !meters.empty();
  Json tenants = Json::array();
  for (const auto& [name, uses] : sheet.tenants) {
    Amounts sum;
    Json devices = Json::array();
    for (const auto& [device, use] : uses) {
      sum += use;
      devices.push_back({{"device", device}});
      devices.back().update(describe_use(use, has_meter));
    }
    tenants.push_back({{"name", name}});
    tenants.back().update(describe_use(sum, has_meter));
    tenants.back()["devices"] = std::move(devices);
  }
  Json json{{"since", since_s}, {"until", until_s}};
  json.update(describe_lines(all));
  json["other_tenants_j"] = joules_if(has_meter, sheet.other_tenants.energy);
  json["tenants"] = std::move(tenants);
  json["meters"] = std::move(meters);
  return json;
}

bool jobs_added_nothing(const MeterLines& lines) {
  constexpr double kNegligible = 0.01;  // of the idle power, for a slot
  const double slot_s = to_seconds(lines.tenants.time - lines.tenants.unmetered);
  if (slot_s < 1 || lines.meter.time == Nanos{}) return false;
  const double idle_w = energy::to_joules(lines.idle.energy) / to_seconds(lines.meter.time);
  return energy::to_joules(lines.tenants.energy) / slot_s <= kNegligible * idle_w;
}

// Is asked on the event loop, and answered on the journal's thread.
struct UsageQuestion {
  std::vector<std::int64_t> starts;  // of each period
  std::int64_t until_s = 0;
  bool sees_all = false;
  std::set<std::string> tenants;  // that are listed even if they used nothing
  std::vector<std::string> notes;

  void add_to(Sheet& sheet, const energy::Entry& entry, const Amounts& amounts) const {
    MeterLines& lines = sheet.meters[entry.device];
    (entry.heading == Heading::meter        ? lines.meter
     : entry.heading == Heading::idle       ? lines.idle
     : entry.heading == Heading::unassigned ? lines.unassigned
                                            : lines.tenants) += amounts;
    if (entry.heading != Heading::tenant) return;
    const bool is_shown = sees_all || tenants.contains(entry.tenant);
    (is_shown ? sheet.tenants[entry.tenant][entry.device] : sheet.other_tenants) += amounts;
  }

  Result<Json> list_gaps(store::Database& database, const store::Charges& unsaved) const {
    CT_ASSIGN(auto gaps, store::read_gaps(database, starts.front(), until_s, kMostGapsListed));
    for (const energy::Gap& gap : unsaved.gaps) {
      std::erase_if(gaps, [&](const energy::Gap& stored) {
        return stored.meter == gap.meter && stored.begin == gap.begin;
      });
      const std::chrono::seconds second(1);
      if (gap.end / second >= starts.front() && gap.begin / second < until_s) gaps.push_back(gap);
    }
    Json list = Json::array();
    for (const energy::Gap& gap : std::span(gaps).last(std::min(gaps.size(), kMostGapsListed))) {
      list.push_back({{"meter", gap.meter},
                      {"since", to_seconds(gap.begin)},
                      {"until", to_seconds(gap.end)},
                      {"reason", gap.reason}});
    }
    return list;
  }

  Result<std::string> operator()(store::Database& database, const store::Charges& unsaved) const {
    Sheet whole;
    for (const std::string& tenant : tenants) whole.tenants[tenant];
    std::vector<Sheet> periods(starts.size() > 1 ? starts.size() : 0);
    std::size_t lines = 0;
    std::int64_t first_s = until_s;
    const auto add = [&](const energy::Entry& entry, const Amounts& amounts) {
      if (entry.second < starts.front() || entry.second >= until_s || lines > kMostLines) return;
      first_s = std::min(first_s, entry.second);
      add_to(whole, entry, amounts);
      if (periods.empty()) return;
      Sheet& sheet = periods[std::ranges::upper_bound(starts, entry.second) - starts.begin() - 1];
      lines -= sheet.tenants.size();
      add_to(sheet, entry, amounts);
      lines += sheet.tenants.size();
    };
    CT_TRY(store::read_usage(database, starts.front(), until_s, add));
    for (const auto& [entry, amounts] : unsaved.book) add(entry, amounts);
    if (lines > kMostLines) {
      return fail(COTENANT_LIMIT,
                  "that is more than {} lines; choose longer periods, or a shorter time",
                  kMostLines);
    }

    Json json = describe_sheet(whole, starts.front() > 0 ? starts.front() : first_s, until_s);
    CT_ASSIGN(json["gaps"], list_gaps(database, unsaved));
    json["notes"] = notes;
    for (const auto& [name, meter] : whole.meters) {
      if (jobs_added_nothing(meter))
        json["notes"].push_back(name +
                                " drew hardly more under jobs than when idle, and tenants pay only "
                                "for what is above idle");
    }
    for (std::size_t i = 0; i < periods.size(); ++i) {
      const std::int64_t end_s = i + 1 < starts.size() ? starts[i + 1] : until_s;
      json["periods"].push_back(describe_sheet(periods[i], starts[i], end_s));
    }
    return dump(json);
  }
};

Result<std::vector<std::int64_t>> read_starts(std::int64_t since_s, std::int64_t until_s,
                                              std::string_view text) {
  std::vector<std::int64_t> starts{since_s};
  if (since_s < 0 || since_s >= until_s)
    return fail(COTENANT_INVALID, "the time must begin before it ends, and not before 1970");
  while (!text.empty()) {
    const auto start = static_cast<std::int64_t>(parse_unsigned(take_until(text, ',')).value_or(0));
    if (start <= starts.back() || start >= until_s)
      return fail(COTENANT_INVALID, "periods must lie in order, within the time asked for");
    if (starts.size() == kMostPeriods) {
      return fail(COTENANT_LIMIT,
                  "that is more than {} periods; choose longer ones, or a shorter time",
                  kMostPeriods);
    }
    starts.push_back(start);
  }
  return starts;
}

}  // namespace

void ask_usage(Node& node, const Identity& viewer, const wire::AskUsage& request,
               std::string_view period_starts, Reply reply) {
  UsageQuestion question{.until_s = request.until, .sees_all = node.tenants.is_operator(viewer)};
  const auto next_second = [] { return os::wall_time() / std::chrono::seconds(1) + 1; };
  auto starts =
      read_starts(request.since, request.until != 0 ? request.until : next_second(), period_starts);
  if (!starts) return reply(fail(starts.error()));
  question.starts = std::move(*starts);
  for (const Tenant& tenant : node.tenants.all()) {
    if (question.sees_all || &tenant == viewer.tenant) question.tenants.insert(tenant.name);
  }
  for (const DeviceEntry& device : node.devices) {
    if (!device.has_meter)
      question.notes.push_back(device.name + " has no power sensor; see `cotenant sensors`");
  }
  Billing& billing = node.monitor.billing();
  node.monitor.power().after_metering(
      [&billing, next_second, question = std::move(question), reply = std::move(reply)]() mutable {
        if (question.until_s == 0)
          question.until_s = std::max(next_second(), question.starts.back() + 1);
        billing.read(std::move(question), std::move(reply));
      });
}

}  // namespace ct::daemon
