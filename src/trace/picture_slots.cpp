#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "formats/markup.hpp"
#include "formats/quantity.hpp"
#include "svg/pen.hpp"
#include "svg/shapes.hpp"
#include "trace/picture.hpp"
#include "trace/words.hpp"

namespace ct::trace {
namespace {

// Beyond these, slots share rows, and spans are summed in columns.
constexpr std::size_t kMostRows = 64;
constexpr std::size_t kMostBoxes = 3000;
constexpr double kColumnWidth = 2;
constexpr auto kColumns = static_cast<std::size_t>((Canvas::kRight - Canvas::kLeft) / kColumnWidth);

// The labels that ran longest have the first inks.
enum Ink : std::uint8_t { other_ink = svg::kColours.size(), load_ink, transfer_ink, ink_count };

std::string_view colour_of_ink(std::size_t ink) {
  constexpr std::array<std::string_view, 3> kGreys{"#8a8a8a", "#c8c8c8", "#222"};
  return ink < other_ink ? svg::kColours[ink] : kGreys[ink - other_ink];
}

std::string caption_of(const Label& label) {
  if (label.name.empty()) return "busy";
  return label.tenant.empty() ? label.name : label.tenant + ": " + label.name;
}

class SlotPainter {
 public:
  SlotPainter(Canvas& canvas, const Trace& trace) : canvas_(canvas), trace_(trace) {}

  void draw() {
    fill_rows();
    if (rows_.empty()) return;
    canvas_.add_legend("Slots", choose_inks());
    height_ = rows_.size() > 32 ? 12 : 18;
    const double top = canvas_.take_band(height_ * static_cast<double>(rows_.size()));
    if (trace_.spans_lost_until) {
      canvas_.add_box(Canvas::kLeft, canvas_.x(*trace_.spans_lost_until), top,
                      canvas_.take(0) - top, "#fbe9e7", "jobs were overwritten here");
    }
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const Row& row = rows_[i];
      const double y = top + height_ * static_cast<double>(i);
      canvas_.add(svg::label(Canvas::kLeft - 7, y + height_ / 2 + 4, "end",
                             formats::escape_markup(row.name, 20)));
      const bool fits = row.slots == 1 && row.spans.size() <= kMostBoxes / rows_.size();
      fits ? draw_boxes(row, y + 1) : draw_columns(row, y + 1);
    }
  }

 private:
  struct Row {
    std::string name;
    std::size_t slots = 1;
    std::vector<const Span*> spans;
  };

  void fill_rows() {
    std::size_t slots = 0;
    for (const Device& device : trace_.devices) slots += device.slots;
    const std::size_t each = std::max<std::size_t>((slots + kMostRows - 1) / kMostRows, 1);
    std::vector<std::size_t> first_rows;  // each device's last is for work without a slot
    for (const Device& device : trace_.devices) {
      first_rows.push_back(rows_.size());
      for (std::size_t slot = 0; slot < device.slots; slot += each) {
        const std::size_t count = std::min(each, device.slots - slot);
        rows_.push_back({count == 1 ? fmt::format("{} slot {}", device.name, slot)
                                    : fmt::format("{} {}-{}", device.name, slot, slot + count - 1),
                         count});
      }
      rows_.push_back({device.name + " no slot", 0});
    }
    first_rows.push_back(rows_.size());
    for (const Span& span : trace_.spans) {
      if (span.activity == Activity::wait) continue;
      Row& row = rows_[span.slot == kNoSlot ? first_rows[span.device + 1] - 1
                                            : first_rows[span.device] + span.slot / each];
      row.slots = std::max<std::size_t>(row.slots, 1);
      row.spans.push_back(&span);
    }
    std::erase_if(rows_, [](const Row& row) { return row.slots == 0; });
  }

  std::vector<Canvas::Key> choose_inks() {
    std::vector<double> seconds(trace_.labels.size());
    for (const Span& span : trace_.spans) {
      if (span.activity == Activity::run && !trace_.labels[span.label].name.empty())
        seconds[span.label] += to_seconds(span.end - span.begin + Nanos(1));
    }
    std::vector<std::size_t> ranked(seconds.size());
    std::iota(ranked.begin(), ranked.end(), 0);
    std::ranges::stable_sort(ranked, std::greater{},
                             [&](std::size_t label) { return seconds[label]; });
    inks_.assign(ranked.size(), other_ink);
    std::vector<Canvas::Key> keys;
    for (const std::size_t label : ranked) {
      if (keys.size() == other_ink || seconds[label] == 0) break;
      inks_[label] = keys.size();
      keys.push_back({colour_of_ink(keys.size()), caption_of(trace_.labels[label])});
    }
    for (const auto& [ink, text] : {std::pair(other_ink, "other work"), std::pair(load_ink, "load"),
                                    std::pair(transfer_ink, "transfer")}) {
      const auto has_it = [this, wanted = ink](const Span& span) {
        return span.activity != Activity::wait && ink_of(span) == wanted;
      };
      if (std::ranges::any_of(trace_.spans, has_it)) keys.push_back({colour_of_ink(ink), text});
    }
    return keys;
  }

  std::size_t ink_of(const Span& span) const {
    if (span.activity == Activity::run) return inks_[span.label];
    return span.activity == Activity::load ? load_ink : transfer_ink;
  }

  void draw_boxes(const Row& row, double top) {
    for (const Span* span : row.spans) {
      const Label& label = trace_.labels[span->label];
      const double left = canvas_.x(span->begin);
      // However short a run is, it shows.
      const double right =
          std::max(canvas_.x(span->end), span->activity == Activity::run ? left + 0.7 : left);
      if (right - left < 0.05) continue;
      std::string tip = fmt::format("{}, {} {}", caption_of(label), name_of(span->activity),
                                    formats::format_duration(span->end - span->begin));
      if (span->job != JobId{}) tip += fmt::format(", job {}", raw(span->job));
      canvas_.add_box(left, right, top, height_ - 2, colour_of_ink(ink_of(*span)), tip);
      const bool name_fits = right - left > 10 + 7.5 * static_cast<double>(label.name.size());
      if (span->activity != Activity::run || height_ < 18 || !name_fits) continue;
      canvas_.add(fmt::format(
          "<g fill='{}' pointer-events='none'>{}</g>\n", ink_of(*span) == 0 ? "#fff" : "#000",
          svg::label(left + 4, top + 12, "start", formats::escape_markup(label.name))));
    }
  }

  // A column is as high as its slots were busy, in the ink of what took most of that time.
  void draw_columns(const Row& row, double top) {
    std::vector<std::array<double, ink_count>> cover(kColumns);
    for (const Span* span : row.spans) {
      const double left = (canvas_.x(span->begin) - Canvas::kLeft) / kColumnWidth;
      const double right = (canvas_.x(span->end) - Canvas::kLeft) / kColumnWidth;
      for (auto column = static_cast<std::size_t>(left); column < kColumns && column <= right;
           ++column)
        cover[column][ink_of(*span)] +=
            std::min(right, column + 1.0) - std::max<double>(left, column);
    }
    const auto look_of = [&](std::size_t column) {
      const auto& inks = cover[column];
      const double busy =
          std::accumulate(inks.begin(), inks.end(), 0.0) / static_cast<double>(row.slots);
      return std::pair(std::ranges::max_element(inks) - inks.begin(),
                       std::ceil(std::min(busy, 1.0) * (height_ - 2)));
    };
    std::array<std::string, ink_count> paths;
    for (std::size_t first = 0, next = 0; first < kColumns; first = next) {
      const auto look = look_of(first);
      while (next < kColumns && look_of(next) == look) ++next;
      if (look.second == 0) continue;
      paths[look.first] +=
          fmt::format("M{} {}v-{}h{}v{}z", Canvas::kLeft + kColumnWidth * first, top + height_ - 2,
                      look.second, kColumnWidth * (next - first), look.second);
    }
    for (std::size_t ink = 0; ink < ink_count; ++ink) {
      if (!paths[ink].empty())
        canvas_.add(fmt::format("<path fill='{}' d='{}'/>\n", colour_of_ink(ink), paths[ink]));
    }
  }

  Canvas& canvas_;
  const Trace& trace_;
  std::vector<Row> rows_;
  std::vector<std::size_t> inks_;  // by label
  double height_ = 0;              // of a row
};

}  // namespace

void draw_slots(Canvas& canvas, const Trace& trace) { SlotPainter(canvas, trace).draw(); }

}  // namespace ct::trace
