// The pieces that every plot is made of.
#pragma once

#include <string>
#include <string_view>

namespace ct::svg {

// `xml` is escaped already.
std::string label(double x, double y, std::string_view anchor, std::string_view xml);

// Centred on the point, and read upwards.
std::string upright_label(double x, double y, std::string_view xml);

// `style` is attributes, as in "stroke='#555'".
std::string line(double x1, double y1, double x2, double y2, std::string_view style);

// 1, 2 or 5 times a power of ten: the least that covers `span` in at most `steps`.
double round_step(double span, int steps);

}  // namespace ct::svg
