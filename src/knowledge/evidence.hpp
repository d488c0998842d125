// What has been measured on one type of device, within a bound. Any model can be rebuilt from it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "knowledge/work.hpp"

namespace ct::knowledge {

// Devices of one type behave alike, and share what is learned.
struct DeviceType {
  std::string kind;
  std::string model;
  std::uint32_t slots = 0;

  bool operator==(const DeviceType&) const = default;
};

// Such as "cuda 'NVIDIA H100' with 8 slots".
std::string describe(const DeviceType& type);

struct Reading {
  std::uint64_t at_us = 0;    // since 1970; equal for readings of one mix that were taken together
  std::uint64_t samples = 1;  // the observations merged in it
  double group_ms = 0;
  double busy_ms = 0;
  std::vector<double> context;  // as in an Observation
  std::vector<double> watts;
};

struct MixOrder {
  bool operator()(const Mix& a, const Mix& b) const;
};

struct WorkRecord {
  WorkLabel label;
  std::uint64_t last_us = 0;  // when it was last in any mix
  std::uint64_t samples = 0;  // ever taken, kept or not
  // The samples by who else was in the mix. Under its own key: those with several replicas.
  std::map<WorkKey, std::uint64_t> beside;
  std::map<Mix, std::vector<Reading>, MixOrder> mixes;  // oldest reading first
};

class Evidence {
 public:
  // While there is room, a mix keeps its history, so that a replay goes through the same changes.
  static constexpr std::size_t kMaxReadingsPerMix = 512;
  static constexpr std::size_t kCoreReadings = 4;  // of a mix; all others are dropped before these
  static constexpr std::size_t kMaxRows = 12'000;
  static constexpr std::size_t kMaxMixEntries = 400'000;  // over all rows; binds on wide devices
  static constexpr std::size_t kMaxWorks = 512;
  static constexpr std::uint64_t kMaxCount = std::uint64_t{1} << 62U;  // of samples, and of time

  // Stands in a mix for the work that a viewer may not see.
  static constexpr WorkKey kOthers{0};

  // Valid until the evidence changes.
  struct Row {
    WorkKey work{};
    const WorkRecord* record = nullptr;
    const Mix* mix = nullptr;
    const Reading* reading = nullptr;

    Observation observation() const;
    bool taken_with(const Row& other) const;
  };

  // `contexts` and `rails` name the entries of each reading.
  Evidence(DeviceType type, std::vector<std::string> contexts, std::vector<std::string> rails);

  const DeviceType& type() const { return type_; }
  const std::vector<std::string>& contexts() const { return contexts_; }
  const std::vector<std::string>& rails() const { return rails_; }
  const std::map<WorkKey, WorkRecord>& works() const { return works_; }
  std::size_t rows() const { return rows_; }
  std::uint64_t latest_us() const { return latest_us_; }

  // A work needs its label before its readings. The first label given stands.
  void introduce(WorkKey work, const WorkLabel& label);

  // Counts and keeps a new reading. False if it makes no sense, or its work has no label.
  bool add(WorkKey work, const Mix& mix, Reading reading);

  // For reading a file: as `introduce` and `add`, but the counts are given.
  void restore_work(WorkKey work, WorkRecord without_mixes);
  bool restore_reading(WorkKey work, const Mix& mix, Reading reading);

  // Call it after adding. It does nothing until a bound is exceeded by a twelfth, and then trims.
  void keep_bounded();

  // Adds the readings of another device of this type, and returns how many were new and are kept.
  // Merging the same again changes nothing.
  std::size_t merge(const Evidence& other);

  // Drops its readings and counts. It stays a neighbour in the mixes of others.
  void forget(WorkKey work);

  Evidence restricted_to(const std::function<bool(const WorkLabel&)>& visible) const;

  // Rows that were taken together are adjacent.
  std::vector<Row> in_time_order() const;

 private:
  bool makes_sense(WorkKey work, const Mix& mix, const Reading& reading) const;
  void insert(WorkRecord& record, const Mix& mix, Reading reading);
  bool holds(const Row& row) const;
  void count(WorkKey work, const Mix& mix, std::uint64_t samples);
  void trim_works();
  void trim_rows();

  DeviceType type_;
  std::vector<std::string> contexts_;
  std::vector<std::string> rails_;
  std::map<WorkKey, WorkRecord> works_;
  std::size_t rows_ = 0;
  std::size_t mix_entries_ = 0;
  std::uint64_t latest_us_ = 0;
};

}  // namespace ct::knowledge
