#include "locate/flight.hpp"

#include <atomic>
#include <mutex>
#include <thread>

#include "os/clock.hpp"

namespace ct::locate {

Result<Flight> fly(const cotenant::Client& client, const Map& map, const Settings& settings,
                   std::size_t frames, const std::function<Result<GreyImage>(std::size_t)>& frame,
                   std::uint32_t threads) {
  Flight flight{std::vector<Sighting>(frames)};
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::optional<Error> failure;
  const auto take_frames = [&] {
    Locator locator(client, map, settings);
    for (std::size_t number = next++; number < frames; number = next++) {
      const Result<GreyImage> image = frame(number);
      flight.sightings[number] = image
                                     ? Sighting{image->width, image->height, locator.locate(*image)}
                                     : Sighting{.error = image.error()};
    }
    const std::lock_guard lock(mutex);
    if (flight.device.empty()) flight.device = locator.device();
  };
  const auto work = [&] {
    try {
      take_frames();
    } catch (const std::exception& thrown) {
      const auto* own = dynamic_cast<const cotenant::Error*>(&thrown);
      const std::lock_guard lock(mutex);
      if (!failure) failure = {own != nullptr ? own->status() : COTENANT_SYSTEM, thrown.what()};
      next = frames;
    }
  };
  const Nanos start = os::now();
  {
    std::vector<std::jthread> others;
    while (others.size() + 1 < std::min<std::size_t>(threads, frames)) others.emplace_back(work);
    work();
  }
  flight.took = os::now() - start;
  if (failure) return fail(*failure);
  return flight;
}

}  // namespace ct::locate
