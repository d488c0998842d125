// Streams, each a thread with a queue, and events.
#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "os/clock.hpp"
#include "os/file.hpp"
#include "tests/fake_cuda/fake.hpp"

namespace ct::cuda {

struct OpaqueStream {
  std::deque<std::function<void()>> queue;
  std::uint64_t queued = 0;
  std::uint64_t finished = 0;
  bool closing = false;
  std::string stall_file;  // it does nothing while this exists
  std::condition_variable work;
  std::thread thread;
};

struct OpaqueEvent {
  // Each recording has a time of its own, which is 0 until the stream gets there.
  std::shared_ptr<Nanos> time;
};

}  // namespace ct::cuda

namespace ct::fake_cuda {
namespace {

// An idle stream starts this late, so that a host that forgets to wait sees old data.
constexpr auto kLaunchLatency = std::chrono::microseconds(50);

// One lock for all streams and events.
struct Streams {
  std::mutex mutex;
  std::condition_variable progress;
  std::set<OpaqueStream*> all;
};

Streams& streams() {
  // Never destroyed: streams may still run while the process exits.
  static auto* instance = new Streams;
  return *instance;
}

void serve(OpaqueStream& stream) {
  std::unique_lock lock(streams().mutex);
  while (true) {
    const bool idle = stream.queue.empty();
    stream.work.wait(lock, [&] { return stream.closing || !stream.queue.empty(); });
    if (stream.queue.empty()) return;
    const auto operation = std::move(stream.queue.front());
    stream.queue.pop_front();
    lock.unlock();
    if (idle) std::this_thread::sleep_for(kLaunchLatency);
    while (!stream.stall_file.empty() && ::access(stream.stall_file.c_str(), F_OK) == 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    if (fault() == kSuccess) operation();
    lock.lock();
    ++stream.finished;
    streams().progress.notify_all();
  }
}

Code open_stream(StreamHandle* handle) {
  if (fault() != kSuccess) return fault();
  auto* stream = new OpaqueStream;
  const std::lock_guard lock(streams().mutex);
  stream->thread = std::thread(serve, std::ref(*stream));
  streams().all.insert(stream);
  *handle = stream;
  return kSuccess;
}

bool is_reached(const OpaqueEvent& event) { return !event.time || *event.time != Nanos(0); }

}  // namespace

Code enqueue(StreamHandle stream, std::function<void()> operation) {
  if (usable() != kSuccess) return usable();
  const std::lock_guard lock(streams().mutex);
  if (!streams().all.contains(stream)) return kInvalidValue;
  stream->queue.push_back(std::move(operation));
  ++stream->queued;
  stream->work.notify_one();
  return kSuccess;
}

void drain_all_streams() {
  std::unique_lock lock(streams().mutex);
  std::vector<std::pair<OpaqueStream*, std::uint64_t>> goals;
  for (OpaqueStream* stream : streams().all) goals.emplace_back(stream, stream->queued);
  for (const auto& goal : goals) {
    streams().progress.wait(lock, [&] {
      return !streams().all.contains(goal.first) ||
             goal.first->finished >= std::min(goal.second, goal.first->queued);
    });
  }
}

Code cuStreamCreate(StreamHandle* stream, unsigned /*flags*/) {
  return usable() != kSuccess ? usable() : open_stream(stream);
}

Code cuGreenCtxStreamCreate(StreamHandle* stream, GreenHandle /*green*/, unsigned flags,
                            int /*priority*/) {
  const Code code = flags == kStreamNonBlocking ? open_stream(stream) : kInvalidValue;
  // Partitions are made in the order of their slots.
  static int partitions = 0;
  const std::string stem = os::environment("COTENANT_FAKE_CUDA_STALL");
  if (code == kSuccess && !stem.empty())
    (*stream)->stall_file = stem + std::to_string(partitions++);
  return code;
}

Code cuStreamDestroy_v2(StreamHandle stream) {
  std::unique_lock lock(streams().mutex);
  stream->closing = true;
  stream->work.notify_one();
  lock.unlock();
  stream->thread.join();
  lock.lock();
  streams().all.erase(stream);
  delete stream;
  return fault();
}

Code cuStreamSynchronize(StreamHandle stream) {
  std::unique_lock lock(streams().mutex);
  const std::uint64_t goal = stream->queued;
  streams().progress.wait(lock, [&] { return stream->finished >= goal; });
  return fault();
}

Code cuEventCreate(EventHandle* event, unsigned /*flags*/) {
  if (usable() != kSuccess) return usable();
  *event = new OpaqueEvent;
  return kSuccess;
}

Code cuEventDestroy_v2(EventHandle event) {
  delete event;
  return fault();
}

Code cuEventRecord(EventHandle event, StreamHandle stream) {
  event->time = std::make_shared<Nanos>(0);
  return enqueue(stream, [time = event->time] {
    const std::lock_guard lock(streams().mutex);
    *time = os::now();
  });
}

Code cuEventQuery(EventHandle event) {
  if (fault() != kSuccess) return fault();
  const std::lock_guard lock(streams().mutex);
  return is_reached(*event) ? kSuccess : kNotReady;
}

Code cuEventSynchronize(EventHandle event) {
  std::unique_lock lock(streams().mutex);
  streams().progress.wait(lock, [&] { return fault() != kSuccess || is_reached(*event); });
  return fault();
}

Code cuEventElapsedTime(float* ms, EventHandle from, EventHandle to) {
  if (fault() != kSuccess) return fault();
  const std::lock_guard lock(streams().mutex);
  if (!from->time || !to->time) return kInvalidValue;
  if (!is_reached(*from) || !is_reached(*to)) return kNotReady;
  *ms = static_cast<float>(to_millis(*to->time - *from->time));
  return kSuccess;
}

}  // namespace ct::fake_cuda
