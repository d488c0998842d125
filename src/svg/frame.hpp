// Axes, and where values lie between them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ct::svg {

struct Tick {
  double value = 0;
  std::string text;
};

struct Scale {
  double low = 0;
  double high = 1;
  bool logarithmic = false;
  std::vector<Tick> ticks;
  std::string title;

  // From 0 at `low` to 1 at `high`. What lies beyond an end is drawn at it.
  double share(double value) const;
};

// Each runs from `low` to `high`, or around them if they are equal.
Scale linear_scale(double low, double high, std::string title, int most_steps = 6);
Scale log_scale(double low, double high, std::string title);

// The names lie at 0, 1, 2 and so on.
Scale named_scale(std::span<const std::string> names, std::string title);

struct Frame {
  static constexpr double kLeft = 68;
  static constexpr double kRightMargin = 22;
  static constexpr double kTop = 10;
  static constexpr double kBottomMargin = 46;

  double width = 0;
  double height = 0;
  Scale across;
  Scale up;

  double right() const { return width - kRightMargin; }
  double bottom() const { return height - kBottomMargin; }
  double x(double value) const { return kLeft + across.share(value) * (right() - kLeft); }
  double y(double value) const { return bottom() - up.share(value) * (bottom() - kTop); }

  // A whole <svg> for an HTML page: the axes, and `body` over them.
  std::string draw(std::string_view description, std::string_view body) const;
};

}  // namespace ct::svg
