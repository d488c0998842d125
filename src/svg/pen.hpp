// Ways to draw a series that colour-blind readers can tell apart: colour never differs alone.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace ct::svg {

// For areas: Okabe and Ito's colours, without black.
inline constexpr std::array<std::string_view, 7> kColours{
    "#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#f0e442"};

struct Spot {
  double x = 0;
  double y = 0;
};

// "M1 2L3 4", for a path.
std::string path_through(std::span<const Spot> spots);

class Pen {
 public:
  explicit Pen(std::size_t index) : index_(index) {}

  std::string_view colour() const;

  std::string curve(std::span<const Spot> spots) const;

  // `tip` shows under the pointer.
  std::string marker(Spot spot, std::string_view tip) const;

 private:
  std::size_t index_;
};

}  // namespace ct::svg
