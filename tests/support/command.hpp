// Runs the built program against a daemon and a folder of the test's own.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "os/file.hpp"

namespace ct::test {

using Json = nlohmann::json;
using Arguments = std::vector<std::string>;

// The path of another file of the build's bin folder, which can be carried to a machine with a GPU.
std::string beside_tests(const std::string& name);

struct Ran {
  int exit_code = 0;  // -1 if a signal ended it
  std::string out;
  std::string err;
};

struct Caller {
  std::optional<uid_t> user;  // with the group of the same number, and the next besides; needs root
  std::string folder;
  int input = -1;
};

// A running command, killed if it has not been finished.
class Background {
 public:
  // Its streams go to files whose names begin with `stem`.
  Background(Arguments arguments, std::vector<std::string> environment, std::string stem,
             const Caller& caller = {});
  Background(Background&& other) noexcept
      : pid_(std::exchange(other.pid_, 0)), stem_(std::move(other.stem_)) {}
  ~Background();

  pid_t pid() const { return pid_; }
  Ran finish();

 private:
  pid_t pid_ = 0;
  std::string stem_;
};

// Whether `condition` comes true within a minute.
bool eventually(const std::function<bool()>& condition);

// False for a zombie too.
bool is_running(pid_t pid);

// Whether every thread has stopped, which takes a while after the signal.
bool is_stopped(pid_t pid);

class CommandTest : public testing::Test {
 protected:
  std::string path(const std::string& name) const { return folder_.path() + "/" + name; }
  std::string read(const std::string& name) const;

  // Returns the file's path.
  std::string write(const std::string& name, std::string_view bytes) const;

  // $COTENANT_SOCKET is the test's own unless `environment` sets it.
  Background start(const Arguments& arguments, std::vector<std::string> environment = {},
                   const Caller& caller = {}) const;
  Ran cotenant(const Arguments& arguments) const { return start(arguments).finish(); }

  // Each expects that outcome. `refusal` returns the message.
  std::string succeed(const Arguments& arguments) const;
  Json json_of(const Arguments& arguments) const { return Json::parse(succeed(arguments)); }
  std::string refusal(const Arguments& arguments) const;

  // Returns once it serves. `options` follow `cotenant serve`.
  void start_daemon(const Arguments& options, std::vector<std::string> environment = {},
                    const Caller& caller = {});
  pid_t daemon_pid() const { return daemon_.value().pid(); }
  void kill_daemon();
  // With SIGTERM, or else once it ends by itself.
  Ran finish_daemon(bool signals = true);

  // The daemon must still be there, and stop cleanly, with no report from a sanitizer.
  void TearDown() override;

 private:
  os::TempFolder folder_ = os::TempFolder::create().value();
  mutable int started_ = 0;
  std::optional<Background> daemon_;
};

}  // namespace ct::test
