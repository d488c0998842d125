// The functions of OpenCL 1.2 that we use, and handles that release themselves.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>

#include "core/result.hpp"

namespace ct::opencl {

#define CT_OPENCL_FUNCTIONS(X) \
  X(clGetPlatformIDs)          \
  X(clGetPlatformInfo)         \
  X(clGetDeviceIDs)            \
  X(clGetDeviceInfo)           \
  X(clCreateSubDevices)        \
  X(clReleaseDevice)           \
  X(clCreateContext)           \
  X(clReleaseContext)          \
  X(clCreateCommandQueue)      \
  X(clReleaseCommandQueue)     \
  X(clCreateBuffer)            \
  X(clReleaseMemObject)        \
  X(clCreateProgramWithSource) \
  X(clCreateProgramWithBinary) \
  X(clBuildProgram)            \
  X(clGetProgramInfo)          \
  X(clGetProgramBuildInfo)     \
  X(clReleaseProgram)          \
  X(clCreateKernel)            \
  X(clSetKernelArg)            \
  X(clReleaseKernel)           \
  X(clEnqueueWriteBuffer)      \
  X(clEnqueueReadBuffer)       \
  X(clEnqueueFillBuffer)       \
  X(clEnqueueNDRangeKernel)    \
  X(clFinish)

struct Api {
#define CT_DECLARE_FUNCTION(name) decltype(&::name) name = nullptr;
  CT_OPENCL_FUNCTIONS(CT_DECLARE_FUNCTION)
#undef CT_DECLARE_FUNCTION
};

// Loads the library, once. `api` may be used only after this has succeeded.
Result<void> load_api();
const Api& api();

// `action` completes "OpenCL cannot ...".
Result<void> check(cl_int code, std::string_view action);

struct Releaser {
  void operator()(cl_device_id handle) const { api().clReleaseDevice(handle); }
  void operator()(cl_context handle) const { api().clReleaseContext(handle); }
  void operator()(cl_command_queue handle) const { api().clReleaseCommandQueue(handle); }
  void operator()(cl_mem handle) const { api().clReleaseMemObject(handle); }
  void operator()(cl_program handle) const { api().clReleaseProgram(handle); }
  void operator()(cl_kernel handle) const { api().clReleaseKernel(handle); }
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser>;

// Calls a function that returns a handle, and takes the place for its error last.
template <typename Function, typename... Args>
auto create(std::string_view action, Function function, Args... args)
    -> Result<Owned<decltype(function(args..., nullptr))>> {
  cl_int code = CL_SUCCESS;
  Owned<decltype(function(args..., nullptr))> handle(function(args..., &code));
  CT_TRY(check(code, action));
  return handle;
}

// What a clGet...Info function says, as text. Empty if it refuses.
template <typename Function, typename... Args>
std::string text_from(Function function, Args... args) {
  std::size_t bytes = 0;
  if (function(args..., 0, nullptr, &bytes) != CL_SUCCESS) return {};
  std::string text(bytes, '\0');
  function(args..., bytes, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

// 0 if it refuses.
template <typename Number>
Number device_number(cl_device_id device, cl_device_info what) {
  Number number = 0;
  api().clGetDeviceInfo(device, what, sizeof number, &number, nullptr);
  return number;
}

}  // namespace ct::opencl
