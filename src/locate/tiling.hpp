// Which tiles to cut from an image, and where their corners lie in it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "locate/plane.hpp"

namespace ct::locate {

class Tiling {
 public:
  // A row of `tiles`'s input.
  using View = std::array<std::int32_t, 6>;

  // Cores that cover the image without overlap. `steps` maps a step in a tile to one in the image.
  // If that takes more than `most`, an even spread of so many is kept.
  Tiling(std::uint32_t width, std::uint32_t height, const Linear& steps, std::size_t most);

  const std::vector<View>& views() const { return views_; }

  // For entry `index` of `fast`'s result. Empty if it is none, or is made by the image's own edge.
  std::optional<Point> place(std::size_t index, std::uint32_t corner) const;

 private:
  bool contains(Point point, double margin) const;

  double width_;
  double height_;
  std::vector<View> views_;
};

}  // namespace ct::locate
