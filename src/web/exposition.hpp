// Writes Prometheus's text format.
#pragma once

#include <initializer_list>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "web/json.hpp"

namespace ct::web {

// The most that each counter has shown. Corrections and refunds can lower a tenant's use, which
// Prometheus would take for a restart, and count all of it again.
using CounterPeaks = std::map<std::string, double>;

class Exposition {
 public:
  explicit Exposition(CounterPeaks& peaks) : peaks_(peaks) {}

  struct Family {
    std::string_view name;  // after "cotenant_"; that of a counter ends in "_total"
    std::string_view help;
  };
  using Labels = std::initializer_list<std::pair<std::string_view, std::string>>;

  // In any order. A value that is no number is unknown and is left out, as is a series that is
  // there already, which would cost the whole scrape.
  void add(const Family& family, Labels labels, const Json& value, double scale = 1);

  // Of {"bounds", "counts", "sum"}, with one count for each bucket and one for what lies beyond.
  void add_histogram(const Family& family, const Json& histogram);

  std::string text() const;

 private:
  void add_sample(const Family& family, std::string_view type, const std::string& series,
                  double value);

  CounterPeaks& peaks_;
  std::vector<std::pair<std::string_view, std::string>> families_;  // names and lines
  std::set<std::string> series_;
};

}  // namespace ct::web
