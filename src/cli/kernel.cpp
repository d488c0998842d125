// kernel add, list, remove, new, test and approve.
#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "cli/commands.hpp"
#include "cli/kernel_build.hpp"
#include "cli/kernel_trial.hpp"
#include "cli/private_daemon.hpp"
#include "cli/query.hpp"
#include "cli/table.hpp"
#include "core/kernel_image.hpp"

namespace ct {
std::string_view kernel_template();  // embedded by the build
}

namespace ct::cli {
namespace {

struct KernelOptions {
  std::vector<std::string> operands;
  std::string operand;
  std::string language;
  std::vector<std::string> flags;
  std::string output;
  bool json = false;
};

Result<std::optional<Language>> chosen_language(const KernelOptions& options) {
  if (options.language.empty()) return std::nullopt;
  return parse_language(options.language);
}

// Builds them all before adding any, so that a compile error changes nothing. Returns the names.
Result<std::vector<std::string>> add_files(client::Control& control,
                                           const std::vector<std::string>& files,
                                           const KernelOptions& options) {
  BuildOptions build{.flags = options.flags};
  CT_ASSIGN(build.language, chosen_language(options));
  CT_ASSIGN(const Json devices, query(control, "devices"));
  for (const Json& device : devices) {
    if (device["compute_capability"].is_null()) continue;
    const int capability = device["compute_capability"].get<int>();
    if (build.compute_capability == 0 || capability < build.compute_capability) {
      build.compute_capability = capability;
    }
  }
  std::vector<std::string> codes;
  for (const std::string& file : files) {
    CT_ASSIGN(codes.emplace_back(), build_kernel(file, build));
  }
  std::vector<std::string> names;
  for (const std::string& code : codes) {
    CT_ASSIGN(const std::string lines, control.add_kernels(code));
    for (std::string_view rest = lines; !rest.empty();) {
      const std::string name(take_until(rest, '\n'));
      if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
    }
  }
  return names;
}

// The listing of these kernels alone.
Result<Json> describe(client::Control& control, const std::vector<std::string>& names) {
  for (const std::string& name : names)
    CT_TRY(control.ask<wire::KernelFound>(wire::FindKernel{}, name));
  CT_ASSIGN(const Json all, query(control, "kernels"));
  Json chosen = Json::array();
  for (const Json& kernel : all) {
    if (std::find(names.begin(), names.end(), cell(kernel["name"])) != names.end())
      chosen.push_back(kernel);
  }
  return chosen;
}

std::string kernels_table(const Json& kernels) {
  Table table({"NAME", "FROM", "VARIANTS", "PARAMETERS"});
  for (const Json& kernel : kernels) {
    table.add({cell(kernel["name"]), kernel["builtin"] == true ? "built in" : "you",
               cell(kernel["variants"]) + (kernel["approved"] == false ? " (not approved)" : ""),
               cell(kernel["signature"])});
  }
  return table.render();
}

Result<int> add(const KernelOptions& options) {
  CT_ASSIGN(const auto control, connect());
  CT_ASSIGN(const auto names, add_files(*control, options.operands, options));
  CT_ASSIGN(const Json kernels, describe(*control, names));
  if (options.json) {
    print_json(kernels);
  } else {
    fmt::print("{}", kernels_table(kernels));
  }
  return 0;
}

Result<int> remove(const KernelOptions& options) {
  CT_ASSIGN(const auto control, connect());
  for (const std::string& name : options.operands)
    CT_TRY(control->tell(wire::RemoveKernel{}, name));
  return 0;
}

Result<int> approve(const KernelOptions& options) {
  CT_ASSIGN(const auto control, connect());
  CT_ASSIGN(const std::string hash, control->tell(wire::ApproveKernel{}, options.operand));
  fmt::print("{}\n", hash);
  return 0;
}

std::string replaced(std::string text, std::string_view old, std::string_view with) {
  for (std::size_t at = text.find(old); at != std::string::npos;
       at = text.find(old, at + with.size())) {
    text.replace(at, old.size(), with);
  }
  return text;
}

Result<int> write_template(const KernelOptions& options) {
  std::filesystem::path path = options.operand;
  const bool has_extension = language_of(path).has_value();
  const std::string name = has_extension ? path.stem() : path.filename();
  if (!is_identifier(name) || name.size() > kMaxNameLength) {
    return fail(COTENANT_INVALID,
                "'{}' is no name for a kernel; use up to {} letters, digits and underscores",
                printable(name), kMaxNameLength);
  }
  CT_ASSIGN(const auto language, chosen_language(options));
  if (!has_extension) path += extension_of(language.value_or(Language::c));
  if (!options.output.empty()) path = options.output;

  const os::Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (const int cause = errno; !file) {
    if (cause != EEXIST) return os::system_error("create " + path.string(), cause);
    return fail(COTENANT_INVALID, "{} exists; choose another name, or remove it", path.string());
  }
  const std::string text = replaced(std::string(kernel_template()), "twice", name);
  CT_TRY(os::write_all(file.get(), replaced(text, "THIS_FILE", path.filename().string())));
  fmt::print("{}\n", path.string());
  fmt::print(stderr, "Edit it, then run `cotenant kernel add {}`.\n", path.string());
  return 0;
}

std::vector<TrialDevice> devices_for(const Json& kernel, const Json& devices) {
  std::vector<TrialDevice> able;
  const Json& variants = kernel["variants"];
  // From the CPU on, since others are compared with the first.
  for (auto device = devices.rbegin(); device != devices.rend(); ++device) {
    if (std::find(variants.begin(), variants.end(), device->at("kind")) == variants.end()) continue;
    const bool cpu = device->at("kind") == name_of(DeviceKind::cpu);
    able.push_back({cell(device->at("name")), cpu ? DeviceKind::cpu : DeviceKind::cuda});
  }
  return able;
}

Result<int> test(const KernelOptions& options) {
  // Files get a daemon of their own, so that trying them replaces nothing and disturbs nobody.
  std::unique_ptr<PrivateDaemon> own;
  if (!is_identifier(options.operands.front())) {
    CT_ASSIGN(own, PrivateDaemon::start({}));
  }
  const std::string socket = own ? own->socket() : "";
  CT_ASSIGN(const auto control, connect(socket));
  CT_ASSIGN(const auto names,
            own ? add_files(*control, options.operands, options) : options.operands);
  CT_ASSIGN(const Json kernels, describe(*control, names));
  CT_ASSIGN(const Json devices, query(*control, "devices"));

  const cotenant::Client client({.socket = socket, .daemon_fed = true});
  Json list = Json::array();
  Table table({"KERNEL", "DEVICE", "RESULT", "DETAIL"});
  int code = 0;
  for (const Json& kernel : kernels) {
    const std::string name = cell(kernel["name"]);
    const std::vector<TrialDevice> able = devices_for(kernel, devices);
    if (able.empty()) {
      return fail(COTENANT_NOT_FOUND, "no device here runs kernel '{}'; see `cotenant doctor`",
                  name);
    }
    for (const auto& [device, outcome] :
         try_kernel(client, name, kernel["builtin"] == true, able)) {
      const std::string& detail = outcome ? *outcome : outcome.error().message;
      list.push_back({{"kernel", name},
                      {"device", device},
                      {"passed", outcome.has_value()},
                      {"detail", detail}});
      table.add({name, device, outcome ? "passed" : "FAILED", detail});
      if (!outcome) code = 1;
    }
  }
  if (own) fmt::print(stderr, "{}", own->log());
  if (options.json) {
    print_json(list);
  } else {
    fmt::print("{}", table.render());
  }
  return code;
}

}  // namespace

void declare_kernel(Command root) {
  const auto options = std::make_shared<KernelOptions>();
  Command kernel = root.add("kernel", "Write, add and list kernels");
  const auto building = [&](const char* name, const char* summary) {
    return kernel.add(name, summary)
        .option("--lang", options->language, "Compile as c, c++ or cuda, whatever the extension")
        .option("--flag", options->flags,
                "An argument for the C or C++ compiler, as in --flag=-lfftw3")
        .flag("--json", options->json, "Print JSON");
  };
  kernel.add("new", "Write a working kernel to start from")
      .required("NAME", options->operand, "Its name, or a file name")
      .option("--lang", options->language, "c (default), c++ or cuda")
      .option("-o,--output", options->output, "The file to write (default: NAME.c)")
      .examples("cotenant kernel new scale\ncotenant kernel new scale.cu")
      .run([options] { return write_template(*options); });
  building("add", "Add kernels, or replace their variants for one kind of device")
      .required("FILE", options->operands,
                "C, C++ or a shared object for CPUs; CUDA or PTX for GPUs")
      .examples("cotenant kernel add scale.c\ncotenant kernel add --lang cuda scale.c")
      .run([options] { return add(*options); });
  kernel.add("list", "List the kernels that you can call")
      .flag("--json", options->json, "Print JSON")
      .run([options] { return print_listing("kernels", options->json, kernels_table); });
  building("test", "Run kernels on made-up inputs, on every device")
      .required("KERNEL", options->operands, "Names; or files, which are tried without being added")
      .examples("cotenant kernel test scale\ncotenant kernel test scale.c scale.cu")
      .run([options] { return test(*options); });
  kernel.add("remove", "Remove kernels of yours")
      .required("NAME", options->operands, "Their names")
      .run([options] { return remove(*options); });
  kernel.add("approve", "Let another user's GPU kernel run in the shared worker")
      .required("HASH", options->operand, "From its owner's `cotenant kernel list --json`")
      .run([options] { return approve(*options); });
}

}  // namespace ct::cli
