// The entries of the bill.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "core/ids.hpp"

namespace ct::energy {

// Whole numbers, so that parts add up exactly however they are grouped.
using Microjoules = std::int64_t;

constexpr double to_joules(Microjoules energy) { return static_cast<double>(energy) / 1e6; }

// Stored by number. For each meter and time, the first is the sum of the others.
enum class Heading : std::uint8_t { meter, idle, unassigned, tenant };

struct Entry {
  std::int64_t second = 0;  // since 1970: where its stretch of time begins
  Heading heading = Heading::meter;
  std::string tenant;
  std::string device;  // or a meter that has none

  bool operator<(const Entry& other) const {
    return std::tie(second, heading, tenant, device) <
           std::tie(other.second, other.heading, other.tenant, other.device);
  }
};

struct Amounts {
  Microjoules energy = 0;
  Nanos time{};       // a tenant's slot time, or how long a meter measured
  Nanos unmetered{};  // of a tenant's slot time

  Amounts& operator+=(const Amounts& more) {
    energy += more.energy;
    time += more.time;
    unmetered += more.unmetered;
    return *this;
  }
};

using Book = std::map<Entry, Amounts>;

// While a meter could not be read. Its instants count from 1970.
struct Gap {
  std::string meter;
  Nanos begin{};
  Nanos end{};
  std::string reason;
};

}  // namespace ct::energy
