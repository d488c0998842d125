#include "web/exposition.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace ct::web {
namespace {

std::string label_value(std::string_view text) {
  std::string escaped;
  // That also takes out line breaks, and what is not UTF-8.
  for (const char letter : printable(text)) {
    if (letter == '\\' || letter == '"') escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

}  // namespace

void Exposition::add(const Family& family, Labels labels, const Json& value, double scale) {
  if (!value.is_number()) return;
  std::vector<std::string> pairs;
  for (const auto& [name, text] : labels) {
    if (!text.empty()) pairs.push_back(fmt::format("{}=\"{}\"", name, label_value(text)));
  }
  add_sample(family, family.name.ends_with("_total") ? "counter" : "gauge",
             pairs.empty() ? "" : "{" + join(pairs, ",") + "}", value.get<double>() * scale);
}

void Exposition::add_histogram(const Family& family, const Json& histogram) {
  const Json& bounds = field(histogram, "bounds");
  const Json& counts = field(histogram, "counts");
  const Json& sum = field(histogram, "sum");
  if (counts.size() != bounds.size() + 1 || !sum.is_number()) return;
  double total = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    total += counts[i].get<double>();
    const std::string bound =
        i < bounds.size() ? fmt::format("{}", bounds[i].get<double>()) : "+Inf";
    add_sample(family, "histogram", fmt::format("_bucket{{le=\"{}\"}}", bound), total);
  }
  add_sample(family, "histogram", "_sum", sum.get<double>());
  add_sample(family, "histogram", "_count", total);
}

void Exposition::add_sample(const Family& family, std::string_view type, const std::string& series,
                            double value) {
  const auto [name, is_new] = series_.insert(fmt::format("cotenant_{}{}", family.name, series));
  if (!is_new) return;
  if (type == "counter") value = peaks_[*name] = std::max(peaks_[*name], value);
  auto found = std::ranges::find(families_, family.name, [](const auto& one) { return one.first; });
  if (found == families_.end()) {
    found = families_.emplace(found, family.name,
                              fmt::format("# HELP cotenant_{0} {1}\n# TYPE cotenant_{0} {2}\n",
                                          family.name, family.help, type));
  }
  found->second += fmt::format("{} {}\n", *name, value);
}

std::string Exposition::text() const {
  std::string all;
  for (const auto& [name, lines] : families_) all += lines;
  return all;
}

}  // namespace ct::web
