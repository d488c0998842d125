#include "worker/resources.hpp"

namespace ct::worker {

Result<LoadedKernel*> Kernel::load(Device& device) {
  const std::lock_guard lock(mutex_);
  if (!loaded_) {
    CT_ASSIGN(loaded_, device.load(image_));
    image_ = {};
  }
  return loaded_.get();
}

void Resources::add(KernelId id, KernelImage image) {
  const std::lock_guard lock(mutex_);
  kernels_.emplace(id, std::make_shared<Kernel>(std::move(image)));
}

void Resources::add(ArenaId id, Result<std::shared_ptr<Arena>> arena) {
  const std::lock_guard lock(mutex_);
  arenas_.emplace(id, std::move(arena));
}

template <typename Map>
void Resources::drop_from(Map& map, typename Map::key_type id) {
  typename Map::node_type dropped;  // outlives the lock: freeing device memory can take long
  const std::lock_guard lock(mutex_);
  dropped = map.extract(id);
  ++drops_;
}

void Resources::drop(KernelId id) { drop_from(kernels_, id); }
void Resources::drop(ArenaId id) { drop_from(arenas_, id); }

void Resources::count_message() {
  const std::lock_guard lock(mutex_);
  ++received_;
  arrived_.notify_all();
}

template <typename Map>
void Resources::await(const Map& map, typename Map::key_type id) {
  const std::uint64_t sent = sent_.load();
  std::unique_lock lock(mutex_);
  arrived_.wait(lock, [&] { return map.contains(id) || received_ >= sent; });
}

Result<std::shared_ptr<Kernel>> Resources::find(KernelId id) {
  await(kernels_, id);
  return find_now(id);
}

Result<std::shared_ptr<Kernel>> Resources::find_now(KernelId id) {
  const std::lock_guard lock(mutex_);
  const auto found = kernels_.find(id);
  if (found == kernels_.end()) return fail(COTENANT_INVALID, "the kernel is not this client's");
  return found->second;
}

Result<std::shared_ptr<Arena>> Resources::find(ArenaId id) {
  await(arenas_, id);
  return find_now(id);
}

Result<std::shared_ptr<Arena>> Resources::find_now(ArenaId id) {
  const std::lock_guard lock(mutex_);
  const auto found = arenas_.find(id);
  if (found == arenas_.end()) return fail(COTENANT_INVALID, "a buffer is not this client's");
  return found->second;
}

}  // namespace ct::worker
