// NVRTC and nvcc, each where it is installed. Neither needs a GPU.
#include "device/cuda/compiler.hpp"

#include "kernels/builtin.hpp"
#include "os/file.hpp"
#include "tests/conformance/harness.hpp"

namespace ct::conformance {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class CudaCompiler : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    compiler_ = GetParam() == "nvrtc" ? cuda::find_nvrtc() : cuda::find_nvcc();
    if (!compiler_) GTEST_SKIP() << GetParam() << " is not installed";
  }

  std::unique_ptr<cuda::Compiler> compiler_;
};

TEST_P(CudaCompiler, PtxDeclaresWhatTheSharedObjectDoes) {
  const std::string ptx = must(compiler_->compile(conformance_source(), "kernels.cu", 80));
  EXPECT_EQ(must(kind_of_code(ptx)), DeviceKind::cuda);
  EXPECT_THAT(ptx, HasSubstr(".target sm_80"));
  for (const Declaration& expected : must(find_declarations(conformance_shared_object()))) {
    EXPECT_EQ(must(find_declaration(ptx, expected.name)).signature, expected.signature);
  }
}

TEST_P(CudaCompiler, CompilesEveryBuiltin) {
  const std::string ptx = must(compiler_->compile(builtin_cuda_source(), "builtin.cu", 0));
  EXPECT_EQ(must(find_declarations(ptx)).size(), builtin_kernels().size());
}

TEST_P(CudaCompiler, ArgumentsAreGlobalMemoryAndTheGroupStaysInRegisters) {
  const std::string ptx = must(compiler_->compile(R"(
    #include <cotenant/kernel.h>
    COTENANT_KERNEL(pick, "in u32 which, out u64 a[n], out u64 b[n]") {
      const uint32_t which = *COTENANT_ARG(const uint32_t, 0);
      COTENANT_ARG(uint64_t, which)[threadIdx.x] = COTENANT_COUNT(which);
    })",
                                                  "pick.cu", 0));
  EXPECT_THAT(ptx, AllOf(HasSubstr("ld.global"), HasSubstr("st.global"), Not(HasSubstr(".local")),
                         Not(ContainsRegex("\t(ld|st)\\.[ubf][0-9]"))));
}

TEST_P(CudaCompiler, FindsHeadersBesideTheSource) {
  const os::TempFolder root = must(os::TempFolder::create());
  const std::string folder = root.path() + "/a folder's name";
  must(os::make_folders(folder));
  must(os::write_file(folder + "/near.h",
                      {"#include <cotenant/kernel.h>\nCOTENANT_KERNEL(near, \"\") {}\n"}));
  const std::string ptx = must(compiler_->compile("#include \"near.h\"\n", folder + "/main.cu", 0));
  EXPECT_EQ(must(find_declaration(ptx, "near")).name, "near");
}

TEST_P(CudaCompiler, AnErrorCarriesTheLogWithFileAndLine) {
  const Error error =
      error_of(compiler_->compile("\n__device__ int x = undeclared;\n", "mine/bad.cu", 0));
  EXPECT_EQ(error.status, COTENANT_INVALID);
  EXPECT_THAT(error.message, AllOf(HasSubstr("mine/bad.cu(2)"), HasSubstr("undeclared")));
}

INSTANTIATE_TEST_SUITE_P(With, CudaCompiler, testing::Values("nvrtc", "nvcc"),
                         [](const auto& instance) { return instance.param; });

}  // namespace
}  // namespace ct::conformance
