// The card, its errors and its contexts.
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <numeric>

#include "os/file.hpp"
#include "tests/fake_cuda/fake.hpp"

namespace ct::cuda {

struct OpaqueContext {};
struct OpaqueGreenContext {
  OpaqueContext context;
};

}  // namespace ct::cuda

namespace ct::fake_cuda {
namespace {

constexpr unsigned kSmCount = 32;

struct ErrorText {
  Code code;
  const char* name;
  const char* text;
};

constexpr std::array kErrors{
    ErrorText{kInvalidValue, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
    ErrorText{kOutOfMemory, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    ErrorText{kInvalidContext, "CUDA_ERROR_INVALID_CONTEXT", "invalid device context"},
    ErrorText{kInvalidPtx, "CUDA_ERROR_INVALID_PTX", "a PTX JIT compilation failed"},
    ErrorText{kNotReady, "CUDA_ERROR_NOT_READY", "device not ready"},
    ErrorText{kIllegalAddress, "CUDA_ERROR_ILLEGAL_ADDRESS", "an illegal memory access"},
    ErrorText{kNotSupported, "CUDA_ERROR_NOT_SUPPORTED", "operation not supported"},
};

std::atomic<Code> sticky_error{kSuccess};
OpaqueContext primary_context;
thread_local int contexts_pushed = 0;

Code look_up(Code code, const char* ErrorText::*field, const char** text) {
  const auto* found = std::ranges::find(kErrors, code, &ErrorText::code);
  *text = found == kErrors.end() ? nullptr : found->*field;
  return *text == nullptr ? kInvalidValue : kSuccess;
}

}  // namespace

Code fault() { return sticky_error; }
void raise_fault() { sticky_error = kIllegalAddress; }
Code usable() { return contexts_pushed == 0 ? kInvalidContext : fault(); }

bool lacks(std::string_view feature) {
  return os::environment("COTENANT_FAKE_CUDA_LACKS").find(feature) != std::string::npos;
}

Code cuInit(unsigned /*flags*/) { return kSuccess; }
Code cuGetErrorName(Code code, const char** name) { return look_up(code, &ErrorText::name, name); }
Code cuGetErrorString(Code code, const char** text) {
  return look_up(code, &ErrorText::text, text);
}

Code cuDeviceGetCount(int* count) {
  *count = 1;
  return kSuccess;
}

Code cuDeviceGet(int* device, int ordinal) {
  *device = 0;
  return ordinal == 0 ? kSuccess : kInvalidValue;
}

Code cuDeviceGetName(char* name, int bytes, int /*device*/) {
  const int written = std::snprintf(name, bytes, "Fake GPU (runs on the CPU, for tests)");
  return written < 0 ? kInvalidValue : kSuccess;
}

Code cuDeviceGetUuid_v2(Uuid* uuid, int /*device*/) {
  std::iota(uuid->begin(), uuid->end(), 0);
  return kSuccess;
}

Code cuDeviceTotalMem_v2(std::size_t* bytes, int /*device*/) {
  const std::string claimed = os::environment("COTENANT_FAKE_CUDA_MIB");
  *bytes = claimed.empty() ? kMemoryBytes : std::stoull(claimed) << 20U;
  return kSuccess;
}

Code cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  switch (attribute) {
    case kAttributeSmCount:
      *value = kSmCount;
      return kSuccess;
    case kAttributeCapabilityMajor:
      *value = 9;
      return kSuccess;
    case kAttributeCapabilityMinor:
      *value = 0;
      return kSuccess;
    default:
      return kInvalidValue;
  }
}

Code cuDevicePrimaryCtxSetFlags_v2(int /*device*/, unsigned /*flags*/) { return kSuccess; }
Code cuDevicePrimaryCtxRelease_v2(int /*device*/) { return kSuccess; }

Code cuDevicePrimaryCtxRetain(ContextHandle* context, int /*device*/) {
  *context = &primary_context;
  return fault();
}

Code cuCtxPushCurrent_v2(ContextHandle context) {
  if (context == nullptr) return kInvalidContext;
  ++contexts_pushed;
  return kSuccess;
}

Code cuCtxPopCurrent_v2(ContextHandle* /*popped*/) {
  CT_ASSERT(contexts_pushed > 0);
  --contexts_pushed;
  return kSuccess;
}

Code cuDeviceGetDevResource(int /*device*/, SmResource* resource, int type) {
  if (lacks("green-contexts")) return kNotSupported;
  *resource = {.type = type, .sm_count = kSmCount};
  return kSuccess;
}

// Like Hopper's, parts are multiples of 8 SMs, or of 2 without co-scheduling.
Code cuDevSmResourceSplitByCount(SmResource* parts, unsigned* count, const SmResource* all,
                                 SmResource* rest, unsigned flags, unsigned min_sms) {
  if (min_sms == 0 || min_sms > all->sm_count) return kInvalidValue;
  const unsigned step = flags == kSplitIgnoreCoscheduling ? 2 : 8;
  const unsigned sms = (min_sms + step - 1) / step * step;
  *count = std::min(*count, all->sm_count / sms);
  std::fill_n(parts, *count, SmResource{.type = kResourceSms, .sm_count = sms});
  *rest = {.type = kResourceSms, .sm_count = all->sm_count - *count * sms};
  return kSuccess;
}

Code cuDevResourceGenerateDesc(DescriptorHandle* descriptor, SmResource* parts, unsigned count) {
  *descriptor = reinterpret_cast<DescriptorHandle>(parts);
  return count == 1 && parts->sm_count != 0 ? kSuccess : kInvalidValue;
}

Code cuGreenCtxCreate(GreenHandle* green, DescriptorHandle descriptor, int /*device*/,
                      unsigned flags) {
  if (descriptor == nullptr || flags != kGreenDefaultStream) return kInvalidValue;
  *green = new OpaqueGreenContext;
  return kSuccess;
}

Code cuGreenCtxDestroy(GreenHandle green) {
  delete green;
  return fault();
}

Code cuCtxFromGreenCtx(ContextHandle* context, GreenHandle green) {
  *context = &green->context;
  return kSuccess;
}

}  // namespace ct::fake_cuda
