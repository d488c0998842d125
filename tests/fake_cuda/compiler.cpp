// A stand-in for NVRTC, which makes the images that the fake driver runs.
#include <cstring>
#include <string>
#include <vector>

#include "core/kernel_image.hpp"
#include "kernels/builtin.hpp"
#include "os/file.hpp"
#include "os/process.hpp"
#include "tests/fake_cuda/fake.hpp"
#include "tests/fake_cuda/image.hpp"

namespace ct::fake_cuda {
namespace {

constexpr int kCompilationFailed = 6;

struct Program {
  std::string source;
  std::string log;
  std::string image;
};

// These are linked in already, so that opening the fake needs no compiler.
std::string builtin_image() {
  std::string image(kImageHeader);
  for (const BuiltinKernel& kernel : builtin_kernels()) {
    image += fmt::format("// {}\n", kernel.declaration);
  }
  return image;
}

Result<std::string> compile(const std::string& source, std::span<const char* const> options) {
  if (source == builtin_cuda_source()) return builtin_image();
  CT_ASSIGN(const auto folder, os::TempFolder::create());
  const std::string input = folder.path() + "/kernel.cpp";
  const std::string output = folder.path() + "/kernel.so";
  CT_TRY(os::make_folders(folder.path() + "/cotenant"));
  CT_TRY(os::write_file(folder.path() + "/cotenant/kernel.h", {kernel_header()}));
  CT_TRY(os::write_file(input, {source}));
  std::vector<std::string> argv{"c++", "-std=c++20",  "-O1", "-shared", "-fPIC",
                                "-I",  folder.path(), "-o",  output,    input};
  constexpr std::string_view kInclude = "--include-path=";
  for (const std::string_view option : options) {
    if (option.starts_with(kInclude))
      argv.push_back(fmt::format("-I{}", option.substr(kInclude.size())));
  }
  CT_ASSIGN(const os::Output compiled, os::run({.argv = argv}));
  if (compiled.status != 0) return fail(COTENANT_INVALID, "{}", compiled.text);
  return os::read_file(output, kMaxImageBytes).map(image_of);
}

int measure(const std::string& text, std::size_t* bytes) {
  *bytes = text.size() + 1;
  return 0;
}

int copy(const std::string& text, char* to) {
  std::memcpy(to, text.c_str(), text.size() + 1);
  return 0;
}

}  // namespace

// Handles are untyped because Program is private to this file.
CT_FAKE_EXPORT int nvrtcVersion(int* major, int* minor) {
  *major = *minor = 0;
  return 0;
}

CT_FAKE_EXPORT int nvrtcGetNumSupportedArchs(int* count) {
  *count = 1;
  return 0;
}

CT_FAKE_EXPORT int nvrtcGetSupportedArchs(int* capabilities) {
  *capabilities = 90;
  return 0;
}

CT_FAKE_EXPORT int nvrtcCreateProgram(void** program, const char* source, const char* /*name*/,
                                      int /*header_count*/, const char* const* /*headers*/,
                                      const char* const* /*header_names*/) {
  *program = new Program{source};
  return 0;
}

CT_FAKE_EXPORT int nvrtcDestroyProgram(void** program) {
  delete static_cast<Program*>(*program);
  return 0;
}

CT_FAKE_EXPORT int nvrtcCompileProgram(void* handle, int count, const char* const* options) {
  Program& program = *static_cast<Program*>(handle);
  const auto image = compile(program.source, {options, static_cast<std::size_t>(count)});
  if (image) {
    program.image = *image;
    return 0;
  }
  program.log = image.error().message;
  return kCompilationFailed;
}

CT_FAKE_EXPORT int nvrtcGetProgramLogSize(void* program, std::size_t* bytes) {
  return measure(static_cast<Program*>(program)->log, bytes);
}

CT_FAKE_EXPORT int nvrtcGetProgramLog(void* program, char* log) {
  return copy(static_cast<Program*>(program)->log, log);
}

CT_FAKE_EXPORT int nvrtcGetPTXSize(void* program, std::size_t* bytes) {
  return measure(static_cast<Program*>(program)->image, bytes);
}

CT_FAKE_EXPORT int nvrtcGetPTX(void* program, char* image) {
  return copy(static_cast<Program*>(program)->image, image);
}

}  // namespace ct::fake_cuda
