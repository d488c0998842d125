#include "core/text.hpp"
#include "device/opencl/opencl.hpp"
#include "device/opencl/resources.hpp"
#include "device/opencl/slot.hpp"
#include "kernels/builtin.hpp"

namespace ct::opencl {
namespace {

Result<std::string> builtin_image(const std::string& name) {
  const std::string_view source = builtin_opencl_source(name);
  if (!source.empty()) return make_image(source);
  return fail(COTENANT_NOT_FOUND,
              "there is no built-in kernel '{}' for OpenCL; see `cotenant kernel list`",
              printable(name));
}

Result<void> check_defines(cl_program program, const Declaration& declaration) {
  const std::string symbol = entry_symbol(declaration.name);
  CT_TRY(create(fmt::format("find {}, which is declared", symbol), api().clCreateKernel, program,
                symbol.c_str()));
  return {};
}

class OpenClDevice final : public Device {
 public:
  OpenClDevice(std::unique_ptr<Context> context, Owned<cl_command_queue> transfers)
      : context_(std::move(context)), transfers_(std::move(transfers)) {}

  const DeviceInfo& info() const override { return context_->info(); }

  Result<std::unique_ptr<LoadedKernel>> load(const KernelImage& image) override {
    CT_ASSIGN(const std::string code, image.code.empty() ? builtin_image(image.name) : image.code);
    CT_ASSIGN(const Image parsed, parse_image(code));
    auto kernel = std::make_unique<Program>();
    CT_ASSIGN(kernel->declared, find_declaration(code, image.name));
    CT_ASSIGN(kernel->program, context_->build(parsed));
    CT_TRY(check_defines(kernel->program.get(), kernel->declared));
    kernel->by_slot.resize(info().slots);
    return kernel;
  }

  Result<std::unique_ptr<Memory>> attach(std::span<std::byte> host, Residence residence) override {
    auto memory = std::make_unique<DeviceMemory>();
    memory->host = host;
    memory->queue = transfers_.get();
    if (residence == Residence::device) {
      CT_ASSIGN(memory->copy, context_->allocate(host.size(), "a buffer"));
    }
    CT_TRY(memory->upload());
    return memory;
  }

  Result<std::unique_ptr<Slot>> open(SlotIndex slot) override {
    if (slot < info().slots) return open_slot(*context_, slot);
    return fail(COTENANT_INVALID, "there is no slot {}; this OpenCL device has {}", slot,
                info().slots);
  }

 private:
  std::unique_ptr<Context> context_;
  Owned<cl_command_queue> transfers_;
};

}  // namespace

Result<std::vector<std::string>> list_devices(std::string_view name_part) {
  CT_ASSIGN(const auto devices, find_devices(name_part));
  std::vector<std::string> names;
  names.reserve(devices.size());
  for (const FoundDevice& device : devices) names.push_back(device.name);
  return names;
}

Result<std::unique_ptr<Device>> open_device(std::string_view name_part, std::uint32_t ordinal,
                                            std::uint32_t slots) {
  CT_ASSIGN(const auto devices, find_devices(name_part));
  if (ordinal >= devices.size())
    return fail(COTENANT_NOT_FOUND, "there is no OpenCL device {}", ordinal);
  CT_ASSIGN(auto context, Context::open(devices[ordinal], slots));
  CT_ASSIGN(auto transfers, context->create_queue(0));
  return std::make_unique<OpenClDevice>(std::move(context), std::move(transfers));
}

Result<std::string> compile(std::string_view image, std::string_view name_part) {
  CT_ASSIGN(const Image parsed, parse_image(image));
  CT_TRY(find_declarations(image));
  CT_ASSIGN(const auto devices, find_devices(name_part));
  CT_ASSIGN(const auto context, Context::open(devices.front(), 1));
  CT_ASSIGN(const auto program, context->build(parsed));
  std::size_t bytes = 0;
  constexpr std::string_view action = "give the binary";
  CT_TRY(check(
      api().clGetProgramInfo(program.get(), CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, nullptr),
      action));
  std::string binary(bytes, '\0');
  char* place = binary.data();
  CT_TRY(check(
      api().clGetProgramInfo(program.get(), CL_PROGRAM_BINARIES, sizeof place, &place, nullptr),
      action));
  return binary;
}

}  // namespace ct::opencl
