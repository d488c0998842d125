#include "daemon/catalog.hpp"
#include "os/file.hpp"

#include <nettle/sha2.h>

#include "core/text.hpp"
#include "daemon/log.hpp"
#include "kernels/builtin.hpp"

namespace ct::daemon {
namespace {

std::string hash_of(std::string_view bytes) {
  sha256_ctx context{};
  std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
  sha256_init(&context);
  sha256_update(&context, bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
  sha256_digest(&context, digest.size(), digest.data());
  std::string hex;
  for (const std::uint8_t byte : digest) hex += fmt::format("{:02x}", byte);
  return hex;
}

void describe_design(const fpga::Design& design, Code& code) {
  code.has_simulation = !design.simulation.empty();
  code.has_bitstreams = !design.bitstreams.empty();
  code.takes_frames = design.convention == fpga::Convention::stream;
}

Result<std::shared_ptr<const Code>> make_code(std::string bytes) {
  auto code = std::make_shared<Code>();
  if (bytes.starts_with(kFpgaImageMarker)) {
    CT_ASSIGN(const fpga::Design design, fpga::parse_image(bytes));
    describe_design(design, *code);
  }
  code->hash = hash_of(bytes);
  code->bytes = std::move(bytes);
  return code;
}

}  // namespace

Catalog::Catalog(KernelStore store, Owner daemon_user)
    : store_(std::move(store)), operator_(daemon_user) {
  add_builtins();
  CodeByHash read;
  for (const KernelStore::Stored& stored : store_.kernels()) {
    if (const auto restored = restore(stored, read); !restored) {
      warn({"kernel_skipped"}, "skipping {}: {}", printable(stored.path, 1000),
           restored.error().message);
    }
  }
  for (std::string& hash : store_.approvals()) approved_.insert(std::move(hash));
}

void Catalog::add_builtins() {
  // They all come from one source, so its hash stands for the content of each.
  const auto code = std::make_shared<Code>(Code{{}, hash_of(builtin_cuda_source())});
  for (const BuiltinKernel& builtin : builtin_kernels()) {
    auto declaration = find_declaration(builtin.declaration, builtin.name);
    CT_ASSERT(declaration.has_value());
    auto kernel = std::make_shared<Kernel>();
    kernel->id = KernelId{++last_id_};
    kernel->name = builtin.name;
    kernel->summary = builtin.summary;
    kernel->builtin = true;
    kernel->signature = std::move(declaration->signature);
    kernel->variants.at(raw(DeviceKind::cpu)) = kernel->variants.at(raw(DeviceKind::cuda)) = code;
    builtins_.emplace(builtin.name, std::move(kernel));
  }
}

void Catalog::add_builtin_design(const fpga::Design& design) {
  auto declaration = fpga::declaration_of(design);
  CT_ASSERT(declaration.has_value());
  auto code = std::make_shared<Code>(Code{{}, hash_of(design.simulation)});
  describe_design(design, *code);
  auto kernel = std::make_shared<Kernel>();
  kernel->id = KernelId{++last_id_};
  kernel->name = design.name;
  kernel->summary = code->takes_frames ? "Takes frames on an FPGA" : "For an FPGA";
  kernel->builtin = true;
  kernel->signature = std::move(declaration->signature);
  Entry& entry = builtins_[design.name];
  if (entry) {
    CT_ASSERT(entry->signature == kernel->signature);
    kernel->summary = entry->summary;
    kernel->variants = entry->variants;
  }
  kernel->variants.at(raw(DeviceKind::fpga)) = std::move(code);
  entry = std::move(kernel);
}

Result<void> Catalog::restore(const KernelStore::Stored& stored, CodeByHash& read) {
  std::shared_ptr<const Code> code = read[stored.hash];
  if (!code) {
    CT_ASSIGN(std::string bytes, os::read_file(stored.path, kMaxImageBytes));
    CT_ASSIGN(code, make_code(std::move(bytes)));
    read[code->hash] = code;
  }
  CT_ASSIGN(const DeviceKind kind, kind_of_code(code->bytes));
  if (!stored.hash.empty() && code->hash != stored.hash)
    return fail(COTENANT_INVALID, "its content no longer has its hash; add it again");
  CT_ASSIGN(Declaration declaration, find_declaration(code->bytes, stored.name));
  Shelf& shelf = shelves_[stored.owner];
  CT_TRY(check_fits(shelf, {declaration}, kind, code->bytes.size()));
  put(shelf, std::move(declaration), kind, std::move(code));
  return {};
}

Result<Catalog::Entry> Catalog::find(Owner tenant, std::string_view name) const {
  if (const auto own = shelves_.find(tenant); own != shelves_.end()) {
    if (const auto found = own->second.find(name); found != own->second.end()) return found->second;
  }
  if (const auto found = builtins_.find(name); found != builtins_.end()) return found->second;
  std::vector<std::string> names;
  for (const Entry& kernel : list(tenant)) names.push_back(kernel->name);
  const auto guess = closest(name, names);
  return fail(COTENANT_NOT_FOUND,
              "unknown kernel '{}'; {}see `cotenant kernel list`, or add it with `cotenant kernel "
              "add FILE`",
              printable(name), guess ? fmt::format("did you mean '{}'? If not, ", *guess) : "");
}

std::vector<Catalog::Entry> Catalog::list(Owner tenant) const {
  const auto own = shelves_.find(tenant);
  Shelf visible = own == shelves_.end() ? Shelf{} : own->second;
  visible.insert(builtins_.begin(), builtins_.end());
  std::vector<Entry> entries;
  entries.reserve(visible.size());
  for (auto& [name, kernel] : visible) entries.push_back(std::move(kernel));
  return entries;
}

Result<std::vector<std::string>> Catalog::add(Owner tenant, std::string code) {
  CT_ASSIGN(const DeviceKind kind, kind_of_code(code));
  CT_ASSIGN(auto declarations, find_declarations(code));
  Shelf& shelf = shelves_[tenant];
  CT_TRY(check_fits(shelf, declarations, kind, code.size()));
  CT_ASSIGN(const auto shared, make_code(std::move(code)));
  CT_TRY(store_.save_image(shared->hash, shared->bytes));
  std::vector<std::string> names;
  std::set<std::string> replaced;
  for (Declaration& declaration : declarations) {
    CT_TRY(store_.link(tenant, declaration.name, kind, shared->hash));
    names.push_back(declaration.name);
    if (const auto old = shelf.find(declaration.name); old != shelf.end()) {
      if (const Code* before = old->second->code_for(kind)) replaced.insert(before->hash);
    }
    put(shelf, std::move(declaration), kind, shared);
  }
  for (const std::string& hash : replaced) store_.collect(hash);
  return names;
}

Result<Catalog::Entry> Catalog::instantiate(std::string_view name, std::string code,
                                            const KernelsById& siblings) {
  CT_ASSIGN(const DeviceKind kind, kind_of_code(code));
  CT_ASSIGN(Declaration declaration, find_declaration(code, name));
  CT_ASSIGN(auto own, make_code(std::move(code)));
  std::set<std::uint32_t> taken;
  std::size_t instances = 0;
  for (const auto& [id, sibling] : siblings) {
    if (sibling->instance == 0) continue;
    ++instances;
    const std::shared_ptr<const Code>& other = sibling->variants.at(raw(kind));
    if (!other || other->hash != own->hash) continue;
    taken.insert(sibling->instance);
    own = other;
  }
  if (instances >= kMaxKernelsPerTenant) {
    return fail(COTENANT_LIMIT, "a client has at most {} instances of kernels; unload some",
                kMaxKernelsPerTenant);
  }
  auto kernel = std::make_shared<Kernel>();
  kernel->id = KernelId{++last_id_};
  kernel->name = std::move(declaration.name);
  kernel->signature = std::move(declaration.signature);
  kernel->variants.at(raw(kind)) = std::move(own);
  for (kernel->instance = 1; taken.contains(kernel->instance);) ++kernel->instance;
  return kernel;
}

Result<void> Catalog::check_fits(const Shelf& shelf, const std::vector<Declaration>& declarations,
                                 DeviceKind kind, std::size_t code_bytes) {
  std::size_t kernels = shelf.size();
  std::size_t bytes = code_bytes * declarations.size();
  for (const auto& [name, kernel] : shelf) bytes += kernel->code_bytes();
  for (const Declaration& declaration : declarations) {
    const auto old = shelf.find(declaration.name);
    if (old == shelf.end()) {
      ++kernels;
      continue;
    }
    for (const DeviceKind other : kDeviceKinds) {
      const Code* code = old->second->code_for(other);
      if (code != nullptr && other == kind) bytes -= code->bytes.size();
      if (code == nullptr || other == kind || old->second->signature == declaration.signature)
        continue;
      return fail(
          COTENANT_INVALID,
          "kernel '{0}' takes ({1}) here, but its {2} variant takes ({3}); make them agree, "
          "or run `cotenant kernel remove {0}` first",
          declaration.name, to_string(declaration.signature), name_of(other),
          to_string(old->second->signature));
    }
  }
  if (kernels <= kMaxKernelsPerTenant && bytes <= kMaxBytesPerTenant) return {};
  return fail(COTENANT_LIMIT,
              "a tenant keeps at most {} kernels, with {} of code; `cotenant kernel remove` some",
              kMaxKernelsPerTenant, format_bytes(kMaxBytesPerTenant));
}

void Catalog::put(Shelf& shelf, Declaration declaration, DeviceKind kind,
                  std::shared_ptr<const Code> code) {
  Entry& entry = shelf[declaration.name];
  const Code* old = entry ? entry->code_for(kind) : nullptr;
  if (old != nullptr && old->hash == code->hash) return;
  auto kernel = std::make_shared<Kernel>();
  kernel->id = KernelId{++last_id_};
  kernel->name = std::move(declaration.name);
  kernel->signature = std::move(declaration.signature);
  if (entry) kernel->variants = entry->variants;
  kernel->variants.at(raw(kind)) = std::move(code);
  entry = std::move(kernel);
}

Result<void> Catalog::remove(Owner tenant, std::string_view name) {
  CT_ASSIGN(const Entry kernel, find(tenant, name));
  if (kernel->builtin) {
    return fail(COTENANT_DENIED, "'{}' is built in; only kernels that you added can be removed",
                name);
  }
  CT_TRY(store_.remove(tenant, kernel->name));
  shelves_[tenant].erase(kernel->name);
  for (const auto& code : kernel->variants) {
    if (code) store_.collect(code->hash);
  }
  return {};
}

Result<std::string> Catalog::approve(std::string_view hash) {
  const std::string digits = to_lower(hash);
  std::set<std::string> matches;
  for (const auto& [tenant, shelf] : shelves_) {
    for (const auto& [name, kernel] : shelf) {
      for (const DeviceKind kind : {DeviceKind::cuda, DeviceKind::fpga}) {
        const Code* code = kernel->code_for(kind);
        if (code != nullptr && code->hash.starts_with(digits)) matches.insert(code->hash);
      }
    }
  }
  // The code of an instance is on no shelf.
  if (digits.size() == 2 * std::size_t{SHA256_DIGEST_SIZE} &&
      digits.find_first_not_of("0123456789abcdef") == std::string::npos) {
    matches.insert(digits);
  }
  if (digits.size() < 8 || matches.size() != 1) {
    return fail(COTENANT_NOT_FOUND,
                "'{}' is not the hash of one GPU or FPGA kernel; give at least 8 digits of the one "
                "that its owner sees in `cotenant kernel list --json`",
                printable(hash));
  }
  CT_TRY(store_.approve(*matches.begin()));
  return *approved_.insert(*matches.begin()).first;
}

bool Catalog::approved(Owner tenant, const Kernel& kernel, DeviceKind kind) const {
  const Code* code = kernel.code_for(kind);
  return code != nullptr &&
         (kernel.builtin || tenant == operator_ || approved_.contains(code->hash));
}

Result<void> Catalog::check_approved_for_fpga(Owner tenant, const Kernel& kernel) const {
  if (approved(tenant, kernel, DeviceKind::fpga)) return {};
  return fail(COTENANT_DENIED,
              "only approved kernels run on an FPGA, which all tenants share; ask the operator to "
              "run `cotenant kernel approve {}`",
              kernel.code_for(DeviceKind::fpga)->hash);
}

}  // namespace ct::daemon
