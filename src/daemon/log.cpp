#include "daemon/log.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <ctime>

#include "daemon/json.hpp"
#include "os/clock.hpp"
#include "os/file.hpp"

namespace ct::daemon {
namespace {

std::atomic<Level> least_level = Level::info;
std::atomic<bool> logs_json = false;

std::string json_line(Level level, const Topic& topic, std::string_view message) {
  const timespec now = os::to_timespec(os::wall_time());
  std::tm fields{};
  std::array<char, 32> second{};
  std::strftime(second.data(), second.size(), "%FT%T", ::gmtime_r(&now.tv_sec, &fields));
  Json line{{"time", fmt::format("{}.{:06}Z", second.data(), now.tv_nsec / 1000)},
            {"level", config::kLogLevels.at(raw(level))},
            {"event", topic.event},
            {"message", message}};
  for (const auto& [key, value] : topic.fields)
    line[std::string(key)] = std::visit([](auto content) { return Json(content); }, value);
  return dump(line) + "\n";
}

}  // namespace

void set_logging(const config::Logging& logging) {
  least_level = logging.level.value_or(Level::info);
  logs_json = logging.json.value_or(false);
}

bool logs(Level level) { return level >= least_level; }

void write_log(Level level, const Topic& topic, std::string_view message) {
  if (!logs(level)) return;
  const std::string line =
      logs_json
          ? json_line(level, topic, message)
          : fmt::format("cotenant: {}{}\n", level == Level::warning ? "warning: " : "", message);
  // A log that cannot be written is no reason to stop serving.
  std::ignore = os::write_all(STDERR_FILENO, line);
}

}  // namespace ct::daemon
