// The part of the CUDA driver API that we use, declared here so that no toolkit is needed to build.
// driver_test.cpp compares it with <cuda.h> where that is installed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/result.hpp"

namespace ct::cuda {

using Code = int;  // CUresult
using Address = unsigned long long;
using ContextHandle = struct OpaqueContext*;
using GreenHandle = struct OpaqueGreenContext*;
using DescriptorHandle = struct OpaqueDescriptor*;
using ModuleHandle = struct OpaqueModule*;
using FunctionHandle = struct OpaqueFunction*;
using StreamHandle = struct OpaqueStream*;
using EventHandle = struct OpaqueEvent*;
using Uuid = std::array<unsigned char, 16>;

inline constexpr Code kSuccess = 0;
inline constexpr Code kInvalidValue = 1;
inline constexpr Code kOutOfMemory = 2;
inline constexpr Code kNoDevice = 100;
inline constexpr Code kSymbolNotFound = 500;
inline constexpr Code kNotReady = 600;
inline constexpr Code kIllegalAddress = 700;

inline constexpr int kAttributeSmCount = 16;
inline constexpr int kAttributeCapabilityMajor = 75;
inline constexpr int kAttributeCapabilityMinor = 76;
inline constexpr int kJitErrorLog = 5;
inline constexpr int kJitErrorLogBytes = 6;
inline constexpr int kResourceSms = 1;
inline constexpr unsigned kContextBlockingSync = 4;
inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr unsigned kEventBlockingSync = 1;
inline constexpr unsigned kHostPortable = 1;
inline constexpr unsigned kHostMapped = 2;
inline constexpr unsigned kGreenDefaultStream = 1;
inline constexpr unsigned kSplitIgnoreCoscheduling = 1;
inline constexpr std::uintptr_t kLaunchBuffer = 1;
inline constexpr std::uintptr_t kLaunchBufferBytes = 2;

// CUdevResource, holding SMs.
struct alignas(8) SmResource {
  int type;
  std::array<unsigned char, 92> internal;
  unsigned sm_count;
  std::array<unsigned char, 44> rest;
};

// X(member, symbol, parameters). A symbol's suffix selects the version whose parameters these are.
// clang-format off
#define CT_CUDA_REQUIRED(X)                                                                       \
  X(init, cuInit, (unsigned))                                                                     \
  X(error_name, cuGetErrorName, (Code, const char**))                                             \
  X(error_text, cuGetErrorString, (Code, const char**))                                           \
  X(device_count, cuDeviceGetCount, (int*))                                                       \
  X(device_get, cuDeviceGet, (int*, int))                                                         \
  X(device_name, cuDeviceGetName, (char*, int, int))                                              \
  X(device_uuid, cuDeviceGetUuid_v2, (Uuid*, int))                                                \
  X(device_memory, cuDeviceTotalMem_v2, (std::size_t*, int))                                      \
  X(device_attribute, cuDeviceGetAttribute, (int*, int, int))                                     \
  X(primary_set_flags, cuDevicePrimaryCtxSetFlags_v2, (int, unsigned))                            \
  X(primary_retain, cuDevicePrimaryCtxRetain, (ContextHandle*, int))                              \
  X(primary_release, cuDevicePrimaryCtxRelease_v2, (int))                                         \
  X(context_push, cuCtxPushCurrent_v2, (ContextHandle))                                           \
  X(context_pop, cuCtxPopCurrent_v2, (ContextHandle*))                                            \
  X(module_load, cuModuleLoadDataEx, (ModuleHandle*, const void*, unsigned, int*, void**))        \
  X(module_unload, cuModuleUnload, (ModuleHandle))                                                \
  X(module_function, cuModuleGetFunction, (FunctionHandle*, ModuleHandle, const char*))           \
  X(blocks_per_sm, cuOccupancyMaxActiveBlocksPerMultiprocessor,                                   \
    (int*, FunctionHandle, int, std::size_t))                                                     \
  X(launch, cuLaunchKernel, (FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned,    \
                             unsigned, unsigned, StreamHandle, void**, void**))                   \
  X(allocate, cuMemAlloc_v2, (Address*, std::size_t))                                             \
  X(free, cuMemFree_v2, (Address))                                                                \
  X(host_allocate, cuMemHostAlloc, (void**, std::size_t, unsigned))                               \
  X(host_free, cuMemFreeHost, (void*))                                                            \
  X(host_address, cuMemHostGetDevicePointer_v2, (Address*, void*, unsigned))                      \
  X(host_register, cuMemHostRegister_v2, (void*, std::size_t, unsigned))                          \
  X(host_unregister, cuMemHostUnregister, (void*))                                                \
  X(copy_up, cuMemcpyHtoDAsync_v2, (Address, const void*, std::size_t, StreamHandle))             \
  X(copy_down, cuMemcpyDtoHAsync_v2, (void*, Address, std::size_t, StreamHandle))                 \
  X(fill, cuMemsetD8Async, (Address, unsigned char, std::size_t, StreamHandle))                   \
  X(stream_create, cuStreamCreate, (StreamHandle*, unsigned))                                     \
  X(stream_destroy, cuStreamDestroy_v2, (StreamHandle))                                           \
  X(stream_wait, cuStreamSynchronize, (StreamHandle))                                             \
  X(event_create, cuEventCreate, (EventHandle*, unsigned))                                        \
  X(event_destroy, cuEventDestroy_v2, (EventHandle))                                              \
  X(event_record, cuEventRecord, (EventHandle, StreamHandle))                                     \
  X(event_query, cuEventQuery, (EventHandle))                                                     \
  X(event_wait, cuEventSynchronize, (EventHandle))                                                \
  X(event_elapsed_ms, cuEventElapsedTime, (float*, EventHandle, EventHandle))

// Drivers from CUDA 12.5 on have all of these.
#define CT_CUDA_GREEN(X)                                                                          \
  X(device_resource, cuDeviceGetDevResource, (int, SmResource*, int))                             \
  X(split, cuDevSmResourceSplitByCount,                                                           \
    (SmResource*, unsigned*, const SmResource*, SmResource*, unsigned, unsigned))                 \
  X(describe, cuDevResourceGenerateDesc, (DescriptorHandle*, SmResource*, unsigned))              \
  X(green_create, cuGreenCtxCreate, (GreenHandle*, DescriptorHandle, int, unsigned))              \
  X(green_destroy, cuGreenCtxDestroy, (GreenHandle))                                              \
  X(green_context, cuCtxFromGreenCtx, (ContextHandle*, GreenHandle))                              \
  X(green_stream_create, cuGreenCtxStreamCreate, (StreamHandle*, GreenHandle, unsigned, int))
// clang-format on

struct Grid {
  std::uint32_t blocks = 1;
  std::uint32_t rows = 1;
  std::uint32_t threads = 1;
};

struct Driver {
#define CT_CUDA_MEMBER(member, symbol, parameters) Code(*member) parameters = nullptr;
  CT_CUDA_REQUIRED(CT_CUDA_MEMBER)
  CT_CUDA_GREEN(CT_CUDA_MEMBER)
#undef CT_CUDA_MEMBER
  bool has_green_contexts = true;

  // "cannot <action>: <name> (<text>)", with COTENANT_DEVICE_LOST if the error is one that sticks
  // to the context, COTENANT_LIMIT if memory ran out, and else `otherwise`.
  Error error(Code code, std::string_view action, cotenant_status otherwise) const;

  Result<void> check(Code code, std::string_view action,
                     cotenant_status otherwise = COTENANT_SYSTEM) const {
    if (code == kSuccess) return {};
    return fail(error(code, action, otherwise));
  }

  // Queues a function whose only parameter is `parameter`. The driver is told its size, so a
  // function that expects more cannot make it read beyond.
  template <typename Parameter>
  Result<void> run(FunctionHandle function, Grid grid, StreamHandle stream,
                   Parameter parameter) const {
    std::size_t bytes = sizeof parameter;
    std::array<void*, 5> extra{reinterpret_cast<void*>(kLaunchBuffer), &parameter,
                               reinterpret_cast<void*>(kLaunchBufferBytes), &bytes, nullptr};
    return check(launch(function, grid.blocks, grid.rows, 1, grid.threads, 1, 1, 0, stream, nullptr,
                        extra.data()),
                 "launch the kernel", COTENANT_KERNEL_FAILED);
  }
};

inline constexpr const char* kDriverVariable = "COTENANT_CUDA_DRIVER";

// Loaded and initialised on first use, and never unloaded. That first use sets an environment
// variable, so it should come before the process starts threads.
Result<const Driver*> load_driver();

}  // namespace ct::cuda
