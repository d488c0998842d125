// Many frames, several at a time, so that reading and fitting overlap the work on the device.
#pragma once

#include <functional>

#include "core/ids.hpp"
#include "locate/locator.hpp"

namespace ct::locate {

struct Sighting {
  Point centre() const { return fit->model(centre_of(width, height)); }

  std::uint32_t width = 0;  // of the frame
  std::uint32_t height = 0;
  std::optional<Fit> fit;      // empty if it is not on the map, or could not be read
  std::optional<Error> error;  // of reading it
};

struct Flight {
  std::vector<Sighting> sightings;
  std::string device;  // that matched
  Nanos took{};
};

// `frame` gives each by its number, and is called from `threads` threads at once. The error is a
// failure of the daemon or a device.
Result<Flight> fly(const cotenant::Client& client, const Map& map, const Settings& settings,
                   std::size_t frames, const std::function<Result<GreyImage>(std::size_t)>& frame,
                   std::uint32_t threads);

// A PNG image of the map, with the frames' outlines, and a line through their centres.
Result<std::string> draw_track(const GreyImage& map, std::span<const Sighting> sightings);

}  // namespace ct::locate
