// Reads MachSuite's input.data and check.data.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "core/text.hpp"
#include "samples/bytes.hpp"
#include "samples/machsuite.hpp"

namespace ct::samples {
namespace {

struct Line {
  std::size_t number;
  std::string_view text;
};

struct Section {
  std::size_t opened_at;
  std::vector<Line> lines;  // none is blank
};

Result<std::vector<Section>> split_sections(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::vector<Section> sections;
  for (std::size_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (trim(line).empty()) continue;
    if (trim(line) == "%%") {
      sections.push_back({number, {}});
    } else if (sections.empty()) {
      return fail(COTENANT_INVALID, "line {}: found '{}'; open each section with a line %%", number,
                  printable(line, 40));
    } else {
      sections.back().lines.push_back({number, line});
    }
  }
  return sections;
}

template <typename T>
Result<Bytes> parse_numbers(const Section& section, ElementType type) {
  std::vector<T> values;
  for (const Line& line : section.lines) {
    const std::string_view text = trim(line.text);
    const char* end = text.data() + text.size();
    T value{};
    const auto parsed = std::from_chars(text.data(), end, value);
    if (parsed.ec != std::errc{} || parsed.ptr != end || !std::isfinite(value)) {
      return fail(COTENANT_INVALID, "line {}: '{}' is no {}; write one such number to a line",
                  line.number, printable(text, 40), name_of(type));
    }
    values.push_back(value);
  }
  return to_bytes(values);
}

Bytes join_letters(const Section& section) {
  std::vector<char> letters;
  for (const Line& line : section.lines) {
    letters.insert(letters.end(), line.text.begin(), line.text.end());
  }
  return to_bytes(letters);
}

Result<Bytes> parse_values(const Section& section, ElementType type, bool is_text) {
  if (type == ElementType::f64) return parse_numbers<double>(section, type);
  if (type == ElementType::i32) return parse_numbers<std::int32_t>(section, type);
  if (type == ElementType::u32) return parse_numbers<std::uint32_t>(section, type);
  CT_ASSERT(type == ElementType::u8);
  if (is_text) return join_letters(section);
  return parse_numbers<std::uint8_t>(section, type);
}

// Appends a slice for each parameter with this access.
Result<void> parse_file(std::string_view text, const Problem& problem, Access access,
                        Sample& sample) {
  CT_ASSIGN(const auto list, parse_parameters(problem.parameters));
  CT_ASSIGN(const auto sections, split_sections(text));
  auto section = sections.begin();
  for (const Parameter& parameter : list.signature.parameters) {
    if (parameter.access != access) continue;
    if (section == sections.end()) {
      return fail(COTENANT_INVALID, "line {}: the file ends; add a section for '{}'",
                  std::count(text.begin(), text.end(), '\n') + 1,
                  to_string(list.signature, parameter));
    }
    CT_ASSIGN(Bytes slice, parse_values(*section, parameter.type, problem.is_text));
    if (parameter.extent < 0 && slice.size() != parameter.row_bytes()) {
      return fail(COTENANT_INVALID, "line {}: the section for '{}' has {} values; give it {}",
                  section->opened_at, parameter.name, slice.size() / size_of(parameter.type),
                  parameter.row_elements);
    }
    sample.push_back(std::move(slice));
    ++section;
  }
  // Some of MachSuite's files close with an empty section.
  for (; section != sections.end(); ++section) {
    if (section->lines.empty()) continue;
    return fail(COTENANT_INVALID, "line {}: one section too many; is this another kernel's file?",
                section->opened_at);
  }
  return {};
}

}  // namespace

Result<Sample> parse_machsuite(std::string_view kernel, std::string_view input,
                               std::string_view check) {
  const Problem* problem = find_problem(kernel);
  if (problem == nullptr) {
    const std::vector<std::string> names(machsuite_kernels().begin(), machsuite_kernels().end());
    return fail(COTENANT_NOT_FOUND, "'{}' is no MachSuite kernel; choose one of {}",
                printable(kernel), join(names, ", "));
  }
  Sample sample;
  if (const auto read = parse_file(input, *problem, Access::in, sample); !read) {
    return fail(read.error().status, "{}/input.data, {}", kernel, read.error().message);
  }
  if (const auto read = parse_file(check, *problem, Access::out, sample); !read) {
    return fail(read.error().status, "{}/check.data, {}", kernel, read.error().message);
  }
  return sample;
}

}  // namespace ct::samples
