#include "worker/binder.hpp"

namespace ct::worker {

inline Result<void> Binder::fill_work(const wire::Invocation& invocation) {
  if (const std::uint64_t drops = resources_.drops(); drops != drops_seen_) {
    drops_seen_ = drops;
    clear();
  }
  CT_ASSIGN(work_.kernel, kernel(invocation.kernel));
  const auto args = invocation.args();
  std::array<std::uint64_t, kMaxArgs> arena_bytes;
  for (std::size_t i = 0; i < args.size(); ++i) {
    CT_ASSIGN(const Arena* holder, arena(args[i].arena));
    arena_bytes[i] = holder->mapping.bytes().size();
    work_.args[i] = {holder->memory.get(), args[i].offset};
  }
  return wire::check_invocation(invocation, work_.kernel->declaration().signature,
                                {arena_bytes.data(), args.size()}, work_.layout);
}

Result<ChunkLimits> Binder::bind(const wire::Invocation& invocation, Slot& slot) {
  CT_TRY(fill_work(invocation));
  return slot.bind(work_);
}

Result<Binder::Found> Binder::look_up(const wire::Invocation& invocation) {
  CT_TRY(fill_work(invocation));
  Found found{&work_, {}};
  const auto args = invocation.args();
  for (std::size_t i = 0; i < args.size(); ++i) {
    CT_ASSIGN(const Arena* holder, arena(args[i].arena));
    found.hosts[i] = holder->mapping.bytes().data() + args[i].offset;
  }
  return found;
}

void Binder::clear() {
  kernels_.clear();
  arenas_.clear();
}

Result<LoadedKernel*> Binder::kernel(KernelId id) {
  for (const KnownKernel& known : kernels_) {
    if (known.id == id) return known.loaded;
  }
  CT_ASSIGN(std::shared_ptr<Kernel> owner, resources_.find(id));
  CT_ASSIGN(LoadedKernel* const loaded, owner->load(device_));
  kernels_.push_back({id, std::move(owner), loaded});
  return loaded;
}

Result<const Arena*> Binder::arena(ArenaId id) {
  for (const KnownArena& known : arenas_) {
    if (known.id == id) return known.arena.get();
  }
  CT_ASSIGN(std::shared_ptr<Arena> found, resources_.find(id));
  arenas_.push_back({id, std::move(found)});
  return arenas_.back().arena.get();
}

Error refusal_of(const Completion& completion) {
  return {COTENANT_KERNEL_FAILED,
          fmt::format("it refused its input with code {}; see what its documentation allows",
                      completion.status)};
}

}  // namespace ct::worker
