#include "device/opencl/api.hpp"

#include "os/library.hpp"

namespace ct::opencl {
namespace {

Result<Api> find_functions() {
  auto opened = os::Library::open("libOpenCL.so.1");
  if (!opened) {
    return fail(
        COTENANT_NOT_FOUND,
        "there is no OpenCL loader; install ocl-icd-libopencl1 and your device's driver, or "
        "pocl-opencl-icd for the CPU");
  }
  // Never closed: drivers leave threads running.
  static const os::Library* const library = new os::Library(std::move(*opened));
  Api functions;
#define CT_FIND_FUNCTION(name)                                                              \
  functions.name = library->find<decltype(functions.name)>(#name);                          \
  if (functions.name == nullptr) {                                                          \
    return fail(COTENANT_VERSION, "the OpenCL loader lacks {}; install one for OpenCL 1.2", \
                #name);                                                                     \
  }
  CT_OPENCL_FUNCTIONS(CT_FIND_FUNCTION)
#undef CT_FIND_FUNCTION
  return functions;
}

const Result<Api>& loaded_api() {
  static const Result<Api> functions = find_functions();
  return functions;
}

struct Meaning {
  cl_int code;
  const char* name;
  cotenant_status status;
};

#define CT_MEANING(code, status) \
  { code, #code, status }
constexpr Meaning kMeanings[] = {
    CT_MEANING(CL_MEM_OBJECT_ALLOCATION_FAILURE, COTENANT_LIMIT),
    CT_MEANING(CL_OUT_OF_HOST_MEMORY, COTENANT_LIMIT),
    CT_MEANING(CL_INVALID_BUFFER_SIZE, COTENANT_LIMIT),
    CT_MEANING(CL_INVALID_WORK_GROUP_SIZE, COTENANT_LIMIT),
    CT_MEANING(CL_INVALID_WORK_ITEM_SIZE, COTENANT_LIMIT),
    CT_MEANING(CL_BUILD_PROGRAM_FAILURE, COTENANT_KERNEL_FAILED),
    CT_MEANING(CL_COMPILER_NOT_AVAILABLE, COTENANT_KERNEL_FAILED),
    CT_MEANING(CL_INVALID_BINARY, COTENANT_KERNEL_FAILED),
    CT_MEANING(CL_INVALID_KERNEL_NAME, COTENANT_KERNEL_FAILED),
    CT_MEANING(CL_INVALID_ARG_INDEX, COTENANT_KERNEL_FAILED),
    CT_MEANING(CL_INVALID_ARG_SIZE, COTENANT_KERNEL_FAILED),
    CT_MEANING(CL_INVALID_KERNEL_ARGS, COTENANT_KERNEL_FAILED),
    // What GPUs' drivers answer once a kernel has faulted.
    CT_MEANING(CL_OUT_OF_RESOURCES, COTENANT_DEVICE_LOST),
    CT_MEANING(CL_INVALID_COMMAND_QUEUE, COTENANT_DEVICE_LOST),
    CT_MEANING(CL_DEVICE_NOT_AVAILABLE, COTENANT_DEVICE_LOST),
    CT_MEANING(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, COTENANT_DEVICE_LOST),
};
#undef CT_MEANING

}  // namespace

Result<void> load_api() {
  return loaded_api().map([](const Api& /*functions*/) {});
}

const Api& api() { return *loaded_api(); }

Result<void> check(cl_int code, std::string_view action) {
  if (code == CL_SUCCESS) return {};
  for (const Meaning& meaning : kMeanings) {
    if (meaning.code == code)
      return fail(meaning.status, "OpenCL cannot {}: {}", action, meaning.name);
  }
  return fail(COTENANT_SYSTEM, "OpenCL cannot {}: error {}", action, code);
}

}  // namespace ct::opencl
