// The C and C++ compilers, and a private folder with our headers in which they leave their work.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "artico3/project/project.hpp"
#include "os/file.hpp"
#include "os/process.hpp"

namespace ct::artico3 {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// One source to compile.
struct Unit {
  Path source;
  bool is_cpp = false;
  Words flags;
  Path folder;  // from which relative paths in the flags count

  static bool looks_like_cpp(const Path& source) { return source.extension() != ".c"; }
};

struct Link {
  std::vector<Unit> units;
  // Tried only if `units` do not link alone, since among them may be test benches and tools.
  std::vector<Unit> spares;
  Words flags;
  Path folder;
  Path output;
};

class Workshop {
 public:
  static Result<Workshop> create();

  // It has application/ and kernel/ with their headers, and the files of src/artico3/embedded.
  Path path(std::string_view name) const { return Path(folder_.path()) / name; }

  // Those of `flags` that the compiler knows.
  Result<Words> accepted(const Words& flags, bool is_cpp);

  // What makes code that was only ever run on one compiler and board behave as it did there.
  Result<Words> lenient_flags(bool is_cpp);

  // An error carries the compiler's words.
  Result<void> link(const Link& link);

 private:
  struct Compiler {
    Words command;
    std::string identity;  // empty until it is first used
  };

  explicit Workshop(os::TempFolder folder) : folder_(std::move(folder)) {}

  Result<const Compiler*> compiler(bool is_cpp);
  Result<std::string> run(bool is_cpp, const Words& arguments, const Path& folder);
  Result<std::string> compile_afresh(const Unit& unit, const std::string& object);
  Result<std::string> compile(const Unit& unit);

  os::TempFolder folder_;
  Compiler compilers_[2];  // for C and C++
  int objects_ = 0;
};

}  // namespace ct::artico3
