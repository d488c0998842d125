// Finds where on a map a frame lies. Failures of the daemon throw cotenant::Error.
#pragma once

#include "locate/features.hpp"
#include "locate/fit.hpp"

namespace ct::locate {

// Fewer pairs may agree by chance.
inline constexpr std::uint32_t kFewestInliers = 10;

// For one thread. The map must outlive it.
class Locator {
 public:
  Locator(const cotenant::Client& client, const Map& map, const Settings& settings);

  // Empty if the frame is not on the map. The answer does not depend on the frames before.
  std::optional<Fit> locate(const GreyImage& frame);

  const std::string& device() const { return matcher_.device(); }

 private:
  std::optional<Fit> try_view(const GreyImage& frame, const Linear& steps, std::size_t most_tiles);
  Fit fit(const std::vector<Pair>& pairs);

  const Map& map_;
  bool searches_;
  Matcher matcher_;
  cotenant::Graph ransac_;
};

}  // namespace ct::locate
