// The tiled pipeline on the daemon: tiles, FAST, BRIEF and, for a frame, matching.
// Failures of the daemon throw cotenant::Error.
#pragma once

#include <cotenant/graph.hpp>

#include "locate/image_file.hpp"
#include "locate/tiling.hpp"

namespace ct::locate {

struct Settings {
  std::string device;          // empty: the best there is
  std::uint8_t threshold = 4;  // each cell keeps its strongest, so this only helps on bare ground
  bool searches = true;        // tries other turns and scales, if a frame is not found upright

  // An FPGA runs only FAST, BRIEF and matching, and holds little of a map at a time.
  bool is_on_fpga() const { return device.starts_with("fpga"); }
  std::string device_for_the_rest() const { return is_on_fpga() ? "cpu" : device; }
};

struct Map {
  GreyImage image;
  std::vector<Point> corners;
  std::vector<std::uint32_t> descriptors;  // eight words for each corner
};

Map describe_map(const cotenant::Client& client, GreyImage image, const Settings& settings);

// For one thread. The map must outlive it.
class Matcher {
 public:
  Matcher(const cotenant::Client& client, const Map& map, const Settings& settings);

  // The clearest matches, with each corner of the map once at most.
  std::vector<Pair> match(const GreyImage& frame, const Tiling& tiling);

  // Where the latest frame was matched.
  const std::string& device() const { return device_; }

 private:
  const Map& map_;
  std::size_t piece_entries_;
  cotenant::Graph graph_;
  std::size_t pieces_ = 0;
  std::string device_;
};

}  // namespace ct::locate
