#include "device/opencl/context.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "kernels/builtin.hpp"

namespace ct::opencl {
namespace {

constexpr std::uint32_t kUsualSlots = 4;
constexpr std::uint32_t kMaxOpenClSlots = 256;

template <typename Handle, typename Function, typename... Args>
std::vector<Handle> handles_from(Function function, Args... args) {
  cl_uint count = 0;
  if (function(args..., 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<Handle> handles(count);
  if (count == 0 || function(args..., count, handles.data(), nullptr) != CL_SUCCESS) return {};
  return handles;
}

// The header stands in for its #include, since a driver's compiler may see none of our files.
std::string with_kernel_header(std::string_view source) {
  std::string text(kernel_header());
  text += "\n#line 1 \"kernel.cl\"\n";
  while (!source.empty()) {
    const std::string_view line = take_line(source);
    const bool includes_it =
        trim(line).starts_with('#') && line.find("cotenant/kernel.h") != std::string_view::npos;
    text.append(includes_it ? "" : line).append("\n");
  }
  return text;
}

}  // namespace

Result<std::vector<FoundDevice>> find_devices(std::string_view name_part) {
  CT_TRY(load_api());
  std::vector<FoundDevice> found;
  std::vector<std::string> others;
  for (cl_platform_id platform : handles_from<cl_platform_id>(api().clGetPlatformIDs)) {
    for (cl_device_id id :
         handles_from<cl_device_id>(api().clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
      const std::string name = printable(
          fmt::format("{}: {}", text_from(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME),
                      text_from(api().clGetDeviceInfo, id, CL_DEVICE_NAME)));
      if (to_lower(name).find(to_lower(name_part)) != std::string::npos) {
        found.push_back({id, name});
      } else {
        others.push_back(name);
      }
    }
  }
  if (!found.empty()) return found;
  if (others.empty()) {
    return fail(COTENANT_NOT_FOUND,
                "there is no OpenCL device; install its driver, or pocl-opencl-icd for the CPU");
  }
  return fail(COTENANT_NOT_FOUND, "no OpenCL device has '{}' in its name; there are: {}",
              printable(name_part), join(others, "; "));
}

Result<std::unique_ptr<Context>> Context::open(const FoundDevice& device, std::uint32_t slots) {
  if (slots > kMaxOpenClSlots)
    return fail(COTENANT_LIMIT, "an OpenCL device has at most {} slots", kMaxOpenClSlots);
  auto context = std::make_unique<Context>();
  context->info_ = {.kind = DeviceKind::opencl,
                    .model = device.name,
                    .memory_bytes = device_number<cl_ulong>(device.id, CL_DEVICE_GLOBAL_MEM_SIZE)};
  context->largest_buffer_bytes_ = device_number<cl_ulong>(device.id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  context->split(device.id, slots);
  CT_ASSIGN(context->context_, create("open the device", api().clCreateContext, nullptr,
                                      static_cast<cl_uint>(context->devices_.size()),
                                      context->devices_.data(), nullptr, nullptr));
  return context;
}

void Context::split(cl_device_id whole, std::uint32_t slots) {
  const cl_uint units = std::max(device_number<cl_uint>(whole, CL_DEVICE_MAX_COMPUTE_UNITS), 1U);
  info_.slots = slots != 0 ? slots : std::min(units, kUsualSlots);
  units_per_slot_ = std::max(units / info_.slots, 1U);
  if (info_.slots > 1 && info_.slots <= units &&
      device_number<cl_uint>(whole, CL_DEVICE_PARTITION_MAX_SUB_DEVICES) >= info_.slots) {
    const cl_device_partition_property equally[] = {
        CL_DEVICE_PARTITION_EQUALLY, static_cast<cl_device_partition_property>(units_per_slot_), 0};
    for (cl_device_id part : handles_from<cl_device_id>(api().clCreateSubDevices, whole, equally))
      parts_.emplace_back(part);
  }
  if (parts_.size() < info_.slots) {
    devices_ = {whole};
    info_.slot_description = fmt::format("a queue on all {} compute units", units);
    return;
  }
  for (std::uint32_t slot = 0; slot < info_.slots; ++slot) devices_.push_back(parts_[slot].get());
  info_.slot_description = fmt::format("{} compute unit{} in a sub-device", units_per_slot_,
                                       units_per_slot_ == 1 ? "" : "s");
}

Result<Owned<cl_command_queue>> Context::create_queue(std::uint32_t slot) const {
  return create("make a queue", api().clCreateCommandQueue, context_.get(),
                devices_[slot % devices_.size()], cl_command_queue_properties{0});
}

Result<Owned<cl_mem>> Context::allocate(std::uint64_t bytes, std::string_view purpose) const {
  if (bytes > std::min<std::uint64_t>(largest_buffer_bytes_, SIZE_MAX)) {
    return fail(COTENANT_LIMIT, "{} needs {}, and a buffer of this OpenCL device holds at most {}",
                purpose, format_bytes(bytes), format_bytes(largest_buffer_bytes_));
  }
  return create(fmt::format("allocate {} for {}", format_bytes(bytes), purpose),
                api().clCreateBuffer, context_.get(), cl_mem_flags{CL_MEM_READ_WRITE},
                static_cast<std::size_t>(std::max<std::uint64_t>(bytes, 1)), nullptr);
}

Result<Owned<cl_program>> Context::create_program(const Image& image) const {
  if (!image.is_binary) {
    const std::string source = with_kernel_header(image.payload);
    const char* text = source.data();
    const std::size_t bytes = source.size();
    return create("take the source", api().clCreateProgramWithSource, context_.get(), 1U, &text,
                  &bytes);
  }
  const std::vector<std::size_t> sizes(devices_.size(), image.payload.size());
  std::vector<const unsigned char*> binaries(
      devices_.size(), reinterpret_cast<const unsigned char*>(image.payload.data()));
  return create("take the binary, which may be for another device or driver",
                api().clCreateProgramWithBinary, context_.get(),
                static_cast<cl_uint>(devices_.size()), devices_.data(), sizes.data(),
                binaries.data(), nullptr);
}

Result<Owned<cl_program>> Context::build(const Image& image) const {
  CT_ASSIGN(Owned<cl_program> program, create_program(image));
  const auto built =
      check(api().clBuildProgram(program.get(), 0, nullptr, "", nullptr, nullptr), "build it");
  if (built) return program;
  const std::string log =
      text_from(api().clGetProgramBuildInfo, program.get(), devices_.front(), CL_PROGRAM_BUILD_LOG);
  return fail(built.error().status, "{}\n{}", built.error().message, trim(log));
}

}  // namespace ct::opencl
