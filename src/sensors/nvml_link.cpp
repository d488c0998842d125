#include "sensors/nvml_link.hpp"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <csignal>

#include "core/text.hpp"
#include "os/process.hpp"
#include "os/turns.hpp"
#include "sensors/nvml_reader.hpp"

namespace ct::sensors {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kGreetingWait = 3s;
constexpr Nanos kLongestNvmlStart = 20s;
constexpr Nanos kLongestSilence = 3s;
constexpr Nanos kLeastBackOff = 250ms;
constexpr Nanos kMostBackOff = 60s;

std::string reason_in(const NvmlReport& report) {
  std::string_view text(report.reason.data(), report.reason.size());
  return printable(take_until(text, '\0'), report.reason.size());
}

}  // namespace

NvmlLink::NvmlLink(const std::vector<WantedGpu>& gpus, std::vector<Meter>& meters,
                   std::vector<std::string>& notes) {
  for (const WantedGpu& wanted : gpus) cards_.push_back({.wanted = wanted});
  start_reader();
  await_greetings();
  for (Card& card : cards_) {
    const std::string& device = card.wanted.gpu.device;
    // One that has not greeted yet gets a meter, with gaps until it does.
    const NvmlReport greeting = card.greeting.value_or(NvmlReport{});
    if (greeting.news == NvmlNews::unreadable) {
      notes.push_back(fmt::format("{} has no meter: {}", device, reason_in(greeting)));
      continue;
    }
    const Rail rail{.name = device, .counts_energy = true, .scale = card.wanted.scale};
    card.tally.emplace(meters.size(), std::vector{rail});
    const bool samples = greeting.news == NvmlNews::samples_power;
    meters.push_back({.name = device,
                      .device = device,
                      .source = samples ? "NVML power samples" : "NVML energy counter",
                      .rails = {device}});
    if (greeting.value > 0) meters.back().most_watts = greeting.value;
  }
}

void NvmlLink::start_reader() {
  started_at_ = os::now();
  back_off_ = std::clamp(2 * back_off_, kLeastBackOff, kMostBackOff);
  os::SpawnOptions options{.argv = {os::own_program(), std::string(kNvmlCommand)},
                           .own_session = true,
                           .signal_on_parent_death = SIGKILL};
  // After an upgrade, or without root, the path may no longer lead to this program.
  if (::access(options.argv[0].c_str(), X_OK) != 0) options.program = "/proc/self/exe";
  for (Card& card : cards_) {
    options.argv.push_back(card.wanted.gpu.uuid);
    card.greeting.reset();
    card.heard_at = started_at_;
  }
  const auto started = [&]() -> Result<void> {
    CT_ASSIGN(auto ends, os::make_pipe());
    CT_ASSIGN(const os::Fd null, os::open_null());
    options.fds = {{STDIN_FILENO, null.get()},
                   {STDOUT_FILENO, null.get()},
                   {kNvmlReportFd, ends.second.get()}};
    CT_ASSIGN(pid_, os::spawn(options));
    pipe_ = std::move(ends.first);
    ::fcntl(pipe_.get(), F_SETFL, O_NONBLOCK);
    return {};
  }();
  trouble_ = started ? "the process that reads NVML has ended" : started.error().message;
}

void NvmlLink::kill_reader() const {
  // Once it has ended the event loop reaps it, and its number may become another's.
  pollfd hung_up{pipe_.get(), 0, 0};
  if (pipe_ && ::poll(&hung_up, 1, 0) == 0) ::kill(pid_, SIGKILL);
}

std::optional<NvmlReport> NvmlLink::receive() {
  if (!pipe_) return std::nullopt;
  NvmlReport report;
  const ssize_t got = ::read(pipe_.get(), &report, sizeof report);
  if (got == sizeof report && report.card < cards_.size()) return report;
  if (got == 0) {
    pipe_ = {};
    os::wait_for_exit(pid_, 20ms);  // for a caller that has no event loop
  }
  return std::nullopt;
}

void NvmlLink::await_greetings() {
  const auto all_have_greeted = [&] {
    return std::ranges::all_of(cards_, [](const Card& card) { return card.greeting.has_value(); });
  };
  while (pipe_ && !all_have_greeted()) {
    const auto left = (started_at_ + kGreetingWait - os::now()) / 1ms;
    if (left <= 0) return;
    pollfd readable{pipe_.get(), POLLIN, 0};
    ::poll(&readable, 1, static_cast<int>(left));
    const auto report = receive();
    if (report && report->news <= NvmlNews::unreadable) cards_[report->card].greeting = report;
  }
}

void NvmlLink::run(Station& station) {
  os::ask_for_turns_of(500us);
  while (station.sleep_until(os::now() + 2 * kStepLength, pipe_.get())) {
    if (suspension_.happened()) {
      for (Card& card : cards_) {
        if (card.tally) card.tally->interrupt(kSuspended);
      }
    }
    while (const auto report = receive()) handle(*report, station.outbox);
    supervise(station.outbox);
  }
}

void NvmlLink::handle(const NvmlReport& report, Outbox& outbox) {
  Card& card = cards_[report.card];
  if (!card.tally) return;
  card.heard_at = os::now();
  switch (report.news) {
    case NvmlNews::samples_power:
      card.tally->interrupt("the process that reads NVML was restarted");
      [[fallthrough]];
    case NvmlNews::counts_energy:
    case NvmlNews::unreadable:
      card.greeting = report;
      return;
    case NvmlNews::joules:
      return account(card, report.at, report.value, outbox);
    case NvmlNews::failure:
      // Our own sum does not go on meanwhile, as a card's counter does.
      if (card.greeting && card.greeting->news == NvmlNews::samples_power) {
        card.tally->interrupt(reason_in(report));
      }
      return account(card, report.at, fail(COTENANT_SYSTEM, "{}", reason_in(report)), outbox);
    case NvmlNews::celsius:
      if (!card.wanted.with_temperature) return;
      return outbox.post(Temperature{card.wanted.gpu.device + "/die", report.at, report.value});
  }
}

void NvmlLink::account(Card& card, Nanos at, const Result<double>& joules, Outbox& outbox) {
  card.tally->add(at, {&joules, 1});
  if (const auto step = card.tally->close()) outbox.post(*step);
}

void NvmlLink::supervise(Outbox& outbox) {
  const Nanos now = os::now();
  bool needs_restart = !pipe_;
  for (Card& card : cards_) {
    if (!card.tally || (pipe_ && now - card.heard_at < kLongestSilence)) continue;
    std::string reason = pipe_ ? "NVML does not answer" : trouble_;
    if (card.greeting && card.greeting->news == NvmlNews::unreadable) {
      reason = reason_in(*card.greeting);
    }
    // Well before now, since the next count may be stamped with an instant that has passed.
    account(card, now - kStepLength, fail(COTENANT_SYSTEM, "{}", reason), outbox);
    needs_restart |= card.greeting || now - started_at_ > kLongestNvmlStart;
  }
  if (!needs_restart && now - started_at_ > 2 * kMostBackOff) back_off_ = {};
  // Until then a process with one hung card goes on reading the others.
  if (!needs_restart || now < started_at_ + back_off_) return;
  // One that is stuck in the driver outlives the signal, and gets no company.
  if (pipe_) return kill_reader();
  outbox.warn("the process that reads NVML ended or hung, and was started again");
  start_reader();
}

}  // namespace ct::sensors
