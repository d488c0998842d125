#include "svg/pen.hpp"

#include <fmt/core.h>

#include "formats/markup.hpp"

namespace ct::svg {
namespace {

// Yellow is too pale for a line, so Paul Tol's indigo and wine stand in for it.
constexpr std::array<std::string_view, 8> kInks{kColours[0], kColours[1], kColours[2], kColours[3],
                                                kColours[4], kColours[5], "#332288",   "#882255"};

// The three counts have no common factor, so pens repeat late.
constexpr std::array kDashes{"none", "7 3", "2 3", "9 3 2 3", "13 4"};
constexpr std::array kMarkers{
    "m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",  // circle
    "m-4-4h8v8h-8z",                                // square
    "m0-5.5l5.5 9.5h-11z",                          // triangle
    "m0-6l5.5 6l-5.5 6l-5.5-6z",                    // diamond
    "m0 5.5l5.5-9.5h-11z",                          // triangle, pointing down
    "m-2-6h4v4h4v4h-4v4h-4v-4h-4v-4h4z",            // cross
    "m6 0l-10 5.5v-11z",                            // triangle, pointing right
};

}  // namespace

std::string path_through(std::span<const Spot> spots) {
  std::string path;
  for (const auto [x, y] : spots) {
    path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L', x, y);
  }
  return path;
}

std::string_view Pen::colour() const { return kInks[index_ % kInks.size()]; }

std::string Pen::curve(std::span<const Spot> spots) const {
  return fmt::format(
      "<path class='curve' d='{}' fill='none' stroke='{}' stroke-width='2' "
      "stroke-dasharray='{}'/>\n",
      path_through(spots), colour(), kDashes[index_ % kDashes.size()]);
}

std::string Pen::marker(Spot spot, std::string_view tip) const {
  return fmt::format(
      "<path class='marker' d='M{:.1f} {:.1f}{}' fill='{}' stroke='#fff' stroke-width='.7'>"
      "<title>{}</title></path>\n",
      spot.x, spot.y, kMarkers[index_ % kMarkers.size()], colour(), formats::escape_markup(tip));
}

}  // namespace ct::svg
