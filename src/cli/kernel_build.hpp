// From a user's file to code that the daemon takes. Compilers run here, as the user, and never in
// the daemon.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/result.hpp"

namespace ct::cli {

enum class Language : std::uint8_t { c, cpp, cuda };

// By a file name's extension.
std::optional<Language> language_of(const std::string& path);

// "c", "c++" or "cuda", or an extension of one.
Result<Language> parse_language(const std::string& name);

std::string_view extension_of(Language language);

// The compiler's name and version, or how to get one.
Result<std::string> describe_compiler(Language language);

struct BuildOptions {
  std::optional<Language> language;  // whatever the extension says
  std::vector<std::string> flags;    // for the C or C++ compiler
  int compute_capability = 0;        // see cuda::compile_to_ptx
};

// Compiles a source, or reads a shared object or PTX. A compile error carries the compiler's words.
Result<std::string> build_kernel(const std::string& path, const BuildOptions& options);

}  // namespace ct::cli
