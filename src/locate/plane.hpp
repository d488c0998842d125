// Points and maps of the plane. A pixel's centre has whole coordinates.
#pragma once

#include <array>
#include <cmath>

namespace ct::locate {

struct Point {
  double x = 0;
  double y = 0;
};

inline Point centre_of(double width, double height) { return {(width - 1) / 2, (height - 1) / 2}; }

// A 2×2 matrix, row by row.
struct Linear {
  static Linear turning(double radians, double scale) {
    const double cosine = scale * std::cos(radians);
    const double sine = scale * std::sin(radians);
    return {cosine, -sine, sine, cosine};
  }

  Point operator()(Point point) const {
    return {xx * point.x + xy * point.y, yx * point.x + yy * point.y};
  }
  double determinant() const { return xx * yy - xy * yx; }
  Linear inverse() const {
    const double area = determinant();
    return {yy / area, -xy / area, -yx / area, xx / area};
  }

  // Of the nearest map that only turns and scales. With y downwards, a positive turn is clockwise.
  double turn_radians() const { return std::atan2(yx - xy, xx + yy); }
  double scale() const { return std::sqrt(std::abs(determinant())); }

  double xx = 1, xy = 0, yx = 0, yy = 1;
};

struct Homography {
  // Not positive for a point beyond the horizon.
  double depth_at(Point point) const { return terms[6] * point.x + terms[7] * point.y + terms[8]; }

  Point operator()(Point point) const {
    const double depth = depth_at(point);
    return {(terms[0] * point.x + terms[1] * point.y + terms[2]) / depth,
            (terms[3] * point.x + terms[4] * point.y + terms[5]) / depth};
  }

  // What it does to the neighbourhood of a point.
  Linear near(Point point) const {
    const double depth = depth_at(point);
    const Point image = (*this)(point);
    return {(terms[0] - image.x * terms[6]) / depth, (terms[1] - image.x * terms[7]) / depth,
            (terms[3] - image.y * terms[6]) / depth, (terms[4] - image.y * terms[7]) / depth};
  }

  std::array<double, 9> terms{1, 0, 0, 0, 1, 0, 0, 0, 1};
};

// A corner of a frame, and the one of the map that it resembles: a row of `homography`'s input.
struct Pair {
  float x, y, map_x, map_y;
};

}  // namespace ct::locate
