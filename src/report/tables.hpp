// A study in words and tables, which the terminal and the page both show. Nothing is escaped yet.
#pragma once

#include <string>
#include <vector>

#include "experiment/study.hpp"

namespace ct::report {

// With four significant digits, and all of a larger whole part.
std::string number(double value);

// "12.35 ± 0.20"; without a margin if it is 0 or unknown, and a dash for nothing.
std::string with_margin(const std::optional<experiment::Estimate>& estimate);

struct Fact {
  std::string name;
  std::string text;
};

// What was simulated.
std::vector<Fact> setting_facts(const experiment::Study& study);

// The results of a study of one run.
std::vector<Fact> run_facts(const experiment::Study& study);

struct Table {
  std::string title;
  std::vector<std::string> headings;  // one that starts with '>' is of a column of numbers
  std::vector<std::vector<std::string>> rows;
};

// A row for each variant. Columns and tables of which nothing is known are left out.
std::vector<Table> result_tables(const experiment::Study& study);

// How to read those tables.
std::vector<std::string> table_notes(const experiment::Study& study);

}  // namespace ct::report
