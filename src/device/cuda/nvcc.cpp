#include <filesystem>

#include "core/kernel_image.hpp"
#include "core/text.hpp"
#include "device/cuda/compiler.hpp"
#include "kernels/builtin.hpp"
#include "os/file.hpp"
#include "os/process.hpp"

namespace ct::cuda {
namespace {

// Each run of `characters` that follows `marker` in `text`.
std::vector<std::string> words_after(std::string_view text, std::string_view marker,
                                     std::string_view characters) {
  std::vector<std::string> words;
  for (std::size_t at = text.find(marker); at != std::string_view::npos; at = text.find(marker)) {
    text.remove_prefix(at + marker.size());
    words.emplace_back(text.substr(0, text.find_first_not_of(characters)));
  }
  return words;
}

// Makes the compiler's messages name the user's file rather than our copy of it.
std::string line_directive(const std::string& path) {
  std::string directive = "#line 1 \"";
  for (const char letter : printable(path, path.size())) {
    if (letter == '"' || letter == '\\') directive += '\\';
    directive += letter;
  }
  return directive + "\"\n";
}

class Nvcc final : public Compiler {
 public:
  explicit Nvcc(std::string version) : version_(std::move(version)) {}

  std::string name() const override { return "nvcc " + version_; }

  Result<std::string> compile(std::string_view source, const std::string& path,
                              int compute_capability) const override {
    CT_ASSIGN(const os::Output listing, os::run({.argv = {"nvcc", "--list-gpu-arch"}}));
    std::vector<int> known;
    for (const std::string& word : words_after(listing.text, "compute_", "0123456789")) {
      if (const auto number = parse_unsigned(word)) known.push_back(static_cast<int>(*number));
    }

    CT_ASSIGN(const auto folder, os::TempFolder::create());
    const std::string input = folder.path() + "/kernel.cu";
    const std::string output = folder.path() + "/kernel.ptx";
    CT_TRY(os::make_folders(folder.path() + "/cotenant"));
    CT_TRY(os::write_file(folder.path() + "/cotenant/kernel.h", {kernel_header()}));
    CT_TRY(os::write_file(input, {line_directive(path), source}));
    const std::string architecture =
        fmt::format("-arch=compute_{}", choose_capability(known, compute_capability));
    // nvcc passes its arguments through a shell, so the user's folder goes by a name of ours.
    const std::string includes = folder.path() + "/includes";
    std::error_code ignored;
    std::filesystem::create_directory_symlink(std::filesystem::absolute(folder_of(path), ignored),
                                              includes, ignored);
    CT_ASSIGN(const os::Output compiled,
              os::run({.argv = {"nvcc", "--ptx", "-std=c++20", architecture, "-I", folder.path(),
                                "-I", includes, "-o", output, input}}));
    if (compiled.status != 0) return compile_error(path, compiled.text);
    return os::read_file(output, kMaxImageBytes);
  }

 private:
  std::string version_;
};

}  // namespace

std::unique_ptr<Compiler> find_nvcc() {
  const auto output = os::run({.argv = {"nvcc", "--version"}});
  if (!output || output->status != 0) return nullptr;
  const auto versions = words_after(output->text, "release ", "0123456789.");
  if (versions.empty()) return nullptr;
  return std::make_unique<Nvcc>(versions[0]);
}

}  // namespace ct::cuda
