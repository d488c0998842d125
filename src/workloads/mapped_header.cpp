#include "workloads/mapped_header.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "formats/jobs.hpp"
#include "formats/number.hpp"

namespace ct::workloads {
namespace {

using formats::CsvHeader;

constexpr std::size_t kLinesToSearch = 100;

// The first of the rows that have the most cells which are no numbers.
Result<CsvHeader> likely_header(const formats::ByteSource& source) {
  std::string text;
  CT_TRY(formats::TextDecoder(source).append_to(text));
  CsvHeader best;
  std::ptrdiff_t most_words = 0;
  for (const char separator : {',', ';', '\t', '|'}) {
    formats::CsvRows rows(text, separator);
    for (formats::CsvRow row; rows.line() <= kLinesToSearch && !rows.rest().empty();) {
      if (!formats::CsvRows(rows).next(row)) row = {};
      rows.skip_line();
      const std::vector<std::string> cells = row.cells();
      const auto words = std::ranges::count_if(cells, [](const std::string& cell) {
        return !cell.empty() && !formats::read_number(cell).any();
      });
      if (words > most_words) best = {.names = cells, .line = row.line()};
      most_words = std::max(most_words, words);
    }
  }
  return best;
}

tl::unexpected<Error> refuse(const CsvHeader& header, std::string_view problem) {
  return fail(COTENANT_INVALID, "{}. The columns in line {} are: {}", problem, header.line,
              printable(join(header.names, ", "), 2000));
}

bool is_azure_trace(const CsvHeader& header) {
  return header.has("TIMESTAMP") && header.has("ContextTokens") && header.has("GeneratedTokens");
}

bool has_size(const Mapping& mapping) {
  return mapping[Field::groups].is_given() || mapping[Field::duration].is_given() ||
         mapping[Field::end].is_given();
}

// As `cotenant replay` reads such a file.
void map_azure_trace(Mapping& mapping, std::vector<std::string>& notes) {
  if (!mapping[Field::arrival].is_given()) mapping[Field::arrival].columns = {"TIMESTAMP"};
  if (has_size(mapping)) return;
  const auto tokens = static_cast<double>(formats::TraceOptions{}.tokens_per_group);
  mapping[Field::groups] = {{"ContextTokens", "GeneratedTokens"}, Scale{.over = tokens}};
  notes.push_back(fmt::format("taking --map groups=ContextTokens+GeneratedTokens/{}", tokens));
}

// Columns that would contradict what the user has mapped stay unused.
void map_by_name(const CsvHeader& header, Mapping& mapping) {
  const auto take = [&](Field field) {
    if (!mapping[field].columns.empty() || !header.has(name_of(field))) return;
    mapping[field].columns.emplace_back(name_of(field));
  };
  const auto take_one_of = [&](std::initializer_list<Field> rivals) {
    for (const Field field : rivals) {
      const auto is_rival = [&](Field other) {
        return other != field && mapping[other].is_given();
      };
      if (std::ranges::none_of(rivals, is_rival)) take(field);
    }
  };
  for (const Field field : {Field::id, Field::tenant, Field::arrival, Field::deadline,
                            Field::cancel, Field::priority}) {
    take(field);
  }
  take_one_of({Field::kernel, Field::application});
  take_one_of({Field::groups, Field::duration, Field::end});
  take_one_of({Field::replicas, Field::processors});
  if (mapping[Field::end].is_given()) take(Field::start);
}

void take_units_from_names(const CsvHeader& header, Mapping& mapping,
                           std::vector<std::string>& notes) {
  for (std::size_t i = 0; i < kFieldNames.size(); ++i) {
    Source& source = mapping[static_cast<Field>(i)];
    if (!is_time(static_cast<Field>(i)) || source.scale || source.columns.empty()) continue;
    const auto column = header.require(source.columns[0]);
    if (column) source.scale = unit_in_name(header.names[*column]);
    if (!source.scale) continue;
    notes.push_back(
        fmt::format("by its name, '{}' counts in units of {:g} s; add :s if it does not",
                    printable(header.names[*column]), source.scale->of(1)));
  }
}

Result<void> check_complete(const CsvHeader& header, const Mapping& mapping) {
  const auto given = [&](Field field) { return mapping[field].is_given() ? 1 : 0; };
  if (given(Field::arrival) == 0) {
    return refuse(header, "say when jobs arrive, with --map arrival_s=COLUMN");
  }
  if (given(Field::groups) + given(Field::duration) + given(Field::end) != 1) {
    return refuse(header,
                  "say how large jobs are, with just one of --map duration_s=COLUMN, --map "
                  "end_s=COLUMN, --map groups=COLUMN and --default groups=N");
  }
  if (given(Field::start) > given(Field::end)) {
    return refuse(header, "start_s serves only to find a duration; map end_s too, or leave it out");
  }
  if (given(Field::replicas) + given(Field::processors) == 2) {
    return refuse(header, "replicas and processors both say how wide a job is; keep one");
  }
  return {};
}

}  // namespace

Result<formats::CsvReader> open_mapped(const formats::ByteSource& source, Mapping& mapping,
                                       std::vector<std::string>& notes) {
  CT_ASSIGN(const CsvHeader likely, likely_header(source));
  if (likely.names.empty()) {
    return fail(COTENANT_INVALID, "there is no header; begin the file with its columns' names");
  }
  if (is_azure_trace(likely)) map_azure_trace(mapping, notes);
  formats::CsvLayout layout = mapping.columns();
  if (!mapping[Field::arrival].is_given()) layout.push_back(name_of(Field::arrival));
  if (layout.empty()) layout.assign(likely.names.begin(), likely.names.end());
  auto reader = formats::CsvReader::open(source, {&layout, 1});
  if (!reader) {
    for (const std::string_view column : mapping.columns()) {
      if (likely.has(column)) continue;
      const auto meant = closest(column, likely.names);
      return refuse(likely,
                    fmt::format("there is no column '{}'{}", printable(column),
                                meant ? " (did you mean '" + printable(*meant) + "'?)" : ""));
    }
    map_by_name(likely, mapping);
    CT_TRY(check_complete(likely, mapping));
    return reader;
  }
  map_by_name(reader->header(), mapping);
  CT_TRY(check_complete(reader->header(), mapping));
  if (mapping[Field::end].is_given() && !mapping[Field::start].is_given()) {
    notes.emplace_back(
        "durations count from the arrival, so any wait counts as work; map start_s if the file has "
        "it");
  }
  take_units_from_names(reader->header(), mapping, notes);
  return reader;
}

}  // namespace ct::workloads
