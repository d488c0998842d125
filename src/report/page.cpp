#include "report/page.hpp"

#include <algorithm>

#include "formats/markup.hpp"
#include "report/sections.hpp"
#include "report/tables.hpp"

namespace ct::report {
namespace {

using experiment::Study;
using formats::escape_markup;

constexpr std::size_t kMaxTableRows = 1000;

constexpr std::string_view kHead = R"(<!doctype html>
<html lang='en'>
<meta charset='utf-8'>
<meta name='viewport' content='width=device-width, initial-scale=1'>
<meta http-equiv='Content-Security-Policy'
      content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel='icon' href='data:,'>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff; max-width: 1060px;
       margin: 0 auto; padding: 16px 20px 48px; overflow-wrap: anywhere }
h1 { font-size: 26px; margin: 16px 0 4px }
h2 { font-size: 19px; margin: 34px 0 10px; padding-bottom: 4px; border-bottom: 1px solid #ccc }
h3 { font-size: 15px; margin: 18px 0 4px }
p, small, dt, summary { color: #555 }
p { margin: 6px 0 }
small { font-size: 14px; font-weight: normal; margin-left: 6px }
summary { cursor: pointer; font-size: 14px }
dl { display: grid; grid-template-columns: 7em 1fr; gap: 3px 12px; margin: 0 }
dd { margin: 0 }
.scroll { overflow-x: auto; margin-bottom: 10px }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 14px }
th, td { padding: 3px 12px; text-align: left; white-space: nowrap }
th { border-bottom: 1px solid #888; font-weight: 600 }
tbody tr:nth-child(even) { background: #f3f5f7 }
.number { text-align: right }
svg { display: block; width: 100%; font-size: 12px; fill: #333 }
svg.defs { position: absolute; width: 0; height: 0 }
.load, .halo { pointer-events: none }
.halo { stroke: #fff; stroke-width: 3px; paint-order: stroke }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(300px, 1fr)); gap: 4px 16px }
.charts svg { max-width: 560px }
.legend { display: flex; flex-wrap: wrap; gap: 2px 18px; margin: 8px 0; padding: 6px 0;
          list-style: none; font-size: 14px; background: #fff }
.legend li { display: flex; align-items: center; gap: 6px }
.legend svg { width: 28px; flex: none; overflow: visible }
@media screen and (min-width: 700px) { #gantt .legend { position: sticky; top: 0 } }
</style>
)";

std::string to_html(const std::vector<Fact>& facts) {
  std::string html = "<dl>\n";
  for (const auto& [name, text] : facts) {
    html += fmt::format("<dt>{}</dt><dd>{}</dd>\n", escape_markup(name), escape_markup(text, 2000));
  }
  return html + "</dl>\n";
}

std::string to_html(const Table& table) {
  const auto cell = [&](const char* tag, std::size_t column, std::string_view text) {
    return fmt::format("<{0}{1}>{2}</{0}>", tag,
                       table.headings[column].starts_with('>') ? " class='number'" : "",
                       escape_markup(text, 200));
  };
  std::string html = fmt::format("<h3>{}</h3>\n<div class='scroll'><table>\n<thead><tr>",
                                 escape_markup(table.title));
  for (std::size_t i = 0; i < table.headings.size(); ++i) {
    html += cell("th", i, table.headings[i].substr(table.headings[i].starts_with('>') ? 1 : 0));
  }
  html += "</tr></thead>\n<tbody>\n";
  for (const auto& row : std::span(table.rows).first(std::min(table.rows.size(), kMaxTableRows))) {
    html += "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) html += cell("td", i, row[i]);
    html += "</tr>\n";
  }
  return html + "</tbody>\n</table></div>\n";
}

std::string setting_section(const Study& study) {
  std::vector<Fact> facts = setting_facts(study);
  for (const experiment::Axis& axis : study.design.axes) {
    std::string values;
    for (const std::string& value : axis.values) values += (values.empty() ? "" : ", ") + value;
    facts.push_back({"swept", axis.key + " = " + values});
  }
  for (std::string& note : study.notes()) facts.push_back({"assumed", std::move(note)});
  if (study.outcomes[0].bounds) {
    facts.push_back({"bound",
                     "a linear programme over the platform's mixes, for a scheduler that knows the "
                     "truth and the future, and meets no overhead and no noise"});
  }
  return section("setting", "What was simulated", to_html(facts));
}

std::string results_section(const Study& study) {
  if (study.design.runs() == 1) return section("results", "Results", to_html(run_facts(study)));
  std::string html;
  for (const Table& table : result_tables(study)) html += to_html(table);
  for (const std::string& note : table_notes(study)) html += paragraph(note);
  if (study.design.variants.size() > kMaxTableRows) {
    html += paragraph(fmt::format("These are the first {} of {} rows; --csv and --json give all.",
                                  kMaxTableRows, study.design.variants.size()));
  }
  return section("results", "Results", html);
}

}  // namespace

std::string page(const Study& study, std::span<const Portrait> portraits) {
  const std::string title = escape_markup(study.scenarios.front().platform->name, 100);
  return fmt::format("{0}<title>Simulation of {1}</title>\n<h1>Simulation of {1}</h1>\n", kHead,
                     title) +
         paragraph("By cotenant " COTENANT_RELEASE ". These results are simulated, not measured.") +
         setting_section(study) + results_section(study) + trade_off_section(study) +
         sweep_section(study) + waits_section(study, portraits) + gantt_section(study, portraits) +
         "</html>\n";
}

}  // namespace ct::report
