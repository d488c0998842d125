// The parts of a trace's picture, which lie one below another on one axis of time.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "svg/frame.hpp"
#include "trace/trace.hpp"

namespace ct::trace {

class Canvas {
 public:
  static constexpr double kWidth = 1200;
  static constexpr double kLeft = 130;
  static constexpr double kRight = 1170;

  // An entry of a legend.
  struct Key {
    std::string_view colour;
    std::string text;
  };

  explicit Canvas(const Trace& trace);

  double x(Nanos time) const;

  // Takes the next `height` of the page, and returns its top.
  double take(double height) { return std::exchange(y_, y_ + height); }

  // As `take`, with a pale ground and the lines of the time axis.
  double take_band(double height);

  void add(std::string_view xml) { body_ += xml; }
  void add_box(double left, double right, double top, double height, std::string_view colour,
               std::string_view tip = {});
  void add_legend(std::string_view heading, const std::vector<Key>& keys);
  void add_time_axis();

  std::string finish(std::string_view description) const;

 private:
  double x_of_tick(double value) const { return kLeft + axis_.share(value) * (kRight - kLeft); }

  Nanos begin_;
  double length_s_;
  svg::Scale axis_;
  double y_ = 10;
  std::string body_;
};

// picture_slots.cpp
void draw_slots(Canvas& canvas, const Trace& trace);

// picture_series.cpp: the number of waiting jobs, each quantity, and the signals.
void draw_series(Canvas& canvas, const Trace& trace);

}  // namespace ct::trace
