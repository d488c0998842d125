// What can be checked of the CUDA variants without a GPU.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include "core/kernel_image.hpp"
#include "kernels/builtin.hpp"

namespace ct {
namespace {

void expect_cpu_signatures(std::string_view ptx) {
  const auto declarations = find_declarations(ptx);
  ASSERT_TRUE(declarations) << declarations.error().message;
  EXPECT_EQ(declarations->size(), builtin_kernels().size());
  for (const Declaration& cuda : *declarations) {
    SCOPED_TRACE(cuda.name);
    const BuiltinKernel* cpu = find_builtin(cuda.name);
    ASSERT_NE(cpu, nullptr);
    EXPECT_TRUE(cuda.signature == find_declaration(cpu->declaration, cuda.name).value().signature);
    const bool has_setup = ptx.find(setup_symbol(cuda.name) + "(") != std::string_view::npos;
    EXPECT_EQ(has_setup, cpu->setup != nullptr);
  }
}

void* open_nvrtc() {
  for (const char* name : {"libnvrtc.so", "/usr/local/cuda/lib64/libnvrtc.so"}) {
    if (void* library = dlopen(name, RTLD_NOW)) return library;
  }
  return nullptr;
}

template <typename... Args>
int call(void* library, const char* function, Args... args) {
  return reinterpret_cast<int (*)(Args...)>(dlsym(library, function))(args...);
}

// `what` is "PTX" or "ProgramLog".
std::string fetch(void* nvrtc, void* program, const std::string& what) {
  std::size_t size = 0;
  call(nvrtc, ("nvrtcGet" + what + "Size").c_str(), program, &size);
  std::string text(size, '\0');
  call(nvrtc, ("nvrtcGet" + what).c_str(), program, text.data());
  return text;
}

TEST(CudaVariants, HaveTheSignaturesOfTheCpuVariants) {
  if (builtin_cuda_ptx().empty()) GTEST_SKIP() << "this build had no nvcc";
  expect_cpu_signatures(builtin_cuda_ptx());
}

TEST(CudaVariants, CompileUnderNvrtcWithOnlyTheKernelHeader) {
  void* nvrtc = open_nvrtc();
  if (nvrtc == nullptr) GTEST_SKIP() << "libnvrtc is not installed";
  const char* header = kernel_header().data();
  const char* header_name = "cotenant/kernel.h";
  const char* option = "-std=c++17";
  void* program = nullptr;
  ASSERT_EQ(call(nvrtc, "nvrtcCreateProgram", &program, builtin_cuda_source().data(), "builtin.cu",
                 1, &header, &header_name),
            0);
  EXPECT_EQ(call(nvrtc, "nvrtcCompileProgram", program, 1, &option), 0)
      << fetch(nvrtc, program, "ProgramLog");
  expect_cpu_signatures(fetch(nvrtc, program, "PTX"));
  call(nvrtc, "nvrtcDestroyProgram", &program);
}

}  // namespace
}  // namespace ct
