#include "device/cuda/driver.hpp"

#include <gtest/gtest.h>

#include <type_traits>

#if __has_include(<cuda.h>)
#include <cuda.h>
#endif

namespace ct::cuda {
namespace {

Driver driver_without_names() {
  Driver driver;
  driver.error_name = driver.error_text = [](Code, const char**) { return kInvalidValue; };
  return driver;
}

TEST(DriverErrors, OnlyStickyOnesLoseTheDevice) {
  const Driver driver = driver_without_names();
  EXPECT_TRUE(driver.check(kSuccess, "launch"));
  EXPECT_EQ(driver.check(kIllegalAddress, "launch").error().status, COTENANT_DEVICE_LOST);
  EXPECT_EQ(driver.check(kOutOfMemory, "launch").error().status, COTENANT_LIMIT);
  const Error error = driver.error(701, "launch", COTENANT_KERNEL_FAILED);
  EXPECT_EQ(error.status, COTENANT_KERNEL_FAILED);
  EXPECT_EQ(error.message, "cannot launch: CUDA error 701");
}

#if CUDA_VERSION >= 12050

// Our handles and enumerations are other types than the toolkit's, so this compares what the
// calling convention sees.
template <typename... Ours, typename... Theirs>
constexpr bool passed_alike(Code (*)(Ours...), CUresult (*)(Theirs...)) {
  if constexpr (sizeof...(Ours) != sizeof...(Theirs)) {
    return false;
  } else {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the sizes of pointers are what is meant.
    return ((sizeof(Ours) == sizeof(Theirs) &&
             std::is_pointer_v<Ours> == std::is_pointer_v<Theirs>)&&...);
  }
}

TEST(DriverDeclarations, FunctionsMatchTheToolkit) {
#define CT_COMPARE(member, symbol, parameters) \
  EXPECT_TRUE(passed_alike(Driver{}.member, static_cast<decltype(&(symbol))>(nullptr))) << #symbol;
  CT_CUDA_REQUIRED(CT_COMPARE)
  CT_CUDA_GREEN(CT_COMPARE)
#undef CT_COMPARE
}

TEST(DriverDeclarations, TypesMatchTheToolkit) {
  EXPECT_EQ(sizeof(Address), sizeof(CUdeviceptr));
  EXPECT_EQ(sizeof(SmResource), sizeof(CUdevResource));
  EXPECT_EQ(offsetof(SmResource, sm_count), offsetof(CUdevResource, sm.smCount));
}

TEST(DriverDeclarations, ConstantsMatchTheToolkit) {
  EXPECT_EQ(kSuccess, CUDA_SUCCESS);
  EXPECT_EQ(kInvalidValue, CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(kNoDevice, CUDA_ERROR_NO_DEVICE);
  EXPECT_EQ(kSymbolNotFound, CUDA_ERROR_NOT_FOUND);
  EXPECT_EQ(kNotReady, CUDA_ERROR_NOT_READY);
  EXPECT_EQ(kIllegalAddress, CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(kAttributeSmCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  EXPECT_EQ(kAttributeCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  EXPECT_EQ(kAttributeCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  EXPECT_EQ(kJitErrorLog, CU_JIT_ERROR_LOG_BUFFER);
  EXPECT_EQ(kJitErrorLogBytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  EXPECT_EQ(kResourceSms, CU_DEV_RESOURCE_TYPE_SM);
  EXPECT_EQ(kContextBlockingSync, CU_CTX_SCHED_BLOCKING_SYNC);
  EXPECT_EQ(kStreamNonBlocking, CU_STREAM_NON_BLOCKING);
  EXPECT_EQ(kEventBlockingSync, CU_EVENT_BLOCKING_SYNC);
  EXPECT_EQ(kHostPortable, CU_MEMHOSTALLOC_PORTABLE);
  EXPECT_EQ(kHostPortable, CU_MEMHOSTREGISTER_PORTABLE);
  EXPECT_EQ(kHostMapped, CU_MEMHOSTALLOC_DEVICEMAP);
  EXPECT_EQ(kGreenDefaultStream, CU_GREEN_CTX_DEFAULT_STREAM);
  EXPECT_EQ(kSplitIgnoreCoscheduling, CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING);
  EXPECT_EQ(kLaunchBuffer, CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT);
  EXPECT_EQ(kLaunchBufferBytes, CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);
}

TEST(DriverDeclarations, KernelFaultsLoseTheDevice) {
  for (const CUresult code :
       {CUDA_ERROR_ASSERT, CUDA_ERROR_HARDWARE_STACK_ERROR, CUDA_ERROR_ILLEGAL_INSTRUCTION,
        CUDA_ERROR_MISALIGNED_ADDRESS, CUDA_ERROR_INVALID_ADDRESS_SPACE, CUDA_ERROR_INVALID_PC,
        CUDA_ERROR_LAUNCH_FAILED, CUDA_ERROR_LAUNCH_TIMEOUT, CUDA_ERROR_ECC_UNCORRECTABLE}) {
    EXPECT_EQ(driver_without_names().check(code, "wait").error().status, COTENANT_DEVICE_LOST)
        << code;
  }
}

#endif

}  // namespace
}  // namespace ct::cuda
