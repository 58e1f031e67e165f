#include "harness/report/charts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/case/spelling.h"
#include "harness/report/escape.h"
#include "harness/report/wording.h"

namespace quantfuzz::harness {
namespace {

using Series = std::vector<TimelinePoint>;

// One series for each kernel. An operator may have several kernels, and the time restarts with each.
std::vector<Series> split_series(const std::vector<TimelinePoint>& timeline) {
  std::vector<Series> all;
  for (const TimelinePoint& point : timeline) {
    const auto own = std::find_if(all.rbegin(), all.rend(),
                                  [&](const Series& each) { return each.back().op == point.op; });
    const bool goes_on = own != all.rend() && own->back().seconds <= point.seconds;
    (goes_on ? *own : all.emplace_back()).push_back(point);
  }
  return all;
}

// 1, 2 or 5 times a power of ten, which cuts `range` into five parts at most.
double tick_step(double range) {
  const double power = std::pow(10, std::floor(std::log10(range / 5)));
  for (const double factor : {1, 2, 5}) {
    if (power * factor * 5 >= range) return power * factor;
  }
  return power * 10;
}

std::string duration_text(double seconds) {
  return seconds < 0.9995
             ? fmt::format("{:.3g} ms", seconds * 1000)
             : (seconds < 999 ? fmt::format("{:.3g} s", seconds) : with_commas(std::llround(seconds)) + " s");
}

// Most coverage comes in the first moments, so the time axis is logarithmic.
class TimelinePlot {
 public:
  static constexpr double kWidth = 960;
  static constexpr double kHeight = 290;

  explicit TimelinePlot(const std::vector<TimelinePoint>& timeline) {
    double earliest = INFINITY;
    double latest = 0;
    std::int64_t most = 5;
    for (const TimelinePoint& point : timeline) {
      if (point.seconds > 0) earliest = std::min(earliest, point.seconds);
      latest = std::max(latest, point.seconds);
      most = std::max(most, point.reached);
    }
    last_ = std::log10(std::max(latest, 1e-3));
    first_ = std::clamp(std::log10(earliest) - 0.1, last_ - 5, last_ - 1);
    step_ = std::llround(tick_step(static_cast<double>(most)));
    top_ = (most + step_ - 1) / step_ * step_;
  }

  [[nodiscard]] std::string axes(std::string_view unit) const {
    std::string svg = fmt::format(R"(<text x="0" y="12">{} reached</text>)", markup_text(unit));
    for (std::int64_t value = 0; value <= top_; value += step_) {
      svg += fmt::format(
          R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text class="end" x="{3}" y="{1:.1f}" dy="4">{4}</text>)",
          kLeft, y(value), kRight, kLeft - 8, with_commas(value));
    }
    for (auto power = static_cast<int>(std::ceil(first_)); power <= last_; ++power) {
      const double seconds = std::pow(10, power);
      svg += fmt::format(
          R"(<path class="grid" d="M{0:.1f} {1}V{2}"/><text class="middle" x="{0:.1f}" y="{3}">{4}</text>)",
          x(seconds), kTop, kBottom + 4, kBottom + 18, duration_text(seconds));
    }
    return svg + fmt::format(R"(<text class="end" x="{}" y="{}">time spent on the operator</text>)", kRight,
                             kHeight - 3);
  }

  [[nodiscard]] std::string line(const Series& series) const {
    std::string path = fmt::format("M{:.1f} {:.1f}", x(series.front().seconds), y(series.front().reached));
    std::string marks;
    std::int64_t findings = 0;
    for (const TimelinePoint& point : series) {
      path += fmt::format("H{:.1f}V{:.1f}", x(point.seconds), y(point.reached));
      const bool found = point.findings > findings;
      findings = point.findings;
      if (!found && &point != &series.back()) continue;
      marks += fmt::format(
          R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}"><title>{} after {} and {}: {}</title></circle>)",
          found ? "found" : "last", x(point.seconds), y(point.reached), found ? 5 : 3, markup_text(point.op),
          duration_text(point.seconds), counted(point.cases, "case"), counted(findings, "finding"));
    }
    return fmt::format(R"(<path class="line" d="{}"/>{})", path, marks);
  }

 private:
  static constexpr double kLeft = 56;
  static constexpr double kRight = kWidth - 24;
  static constexpr double kTop = 28;
  static constexpr double kBottom = kHeight - 38;

  [[nodiscard]] double x(double seconds) const {
    const double power = seconds > 0 ? std::max(std::log10(seconds), first_) : first_;
    return kLeft + (kRight - kLeft) * (power - first_) / (last_ - first_);
  }
  [[nodiscard]] double y(std::int64_t value) const {
    return kBottom - (kBottom - kTop) * static_cast<double>(value) / static_cast<double>(top_);
  }

  double first_;  // The ends of the time axis, as powers of ten.
  double last_;
  std::int64_t step_;
  std::int64_t top_;
};

// The indexes along one side of a tensor that ErrorMap::add puts into one cell.
struct Span {
  std::int64_t begin;
  std::int64_t end;

  Span(std::int64_t cell, std::int64_t cells, std::int64_t length)
      : begin((cell * length + cells - 1) / cells), end(((cell + 1) * length + cells - 1) / cells) {}

  [[nodiscard]] std::string text(std::string_view noun) const {
    return end - begin == 1 ? fmt::format("{} {}", noun, begin)
                            : fmt::format("{}s {} to {}", noun, begin, end - 1);
  }
};

}  // namespace

std::string timeline_chart(const Report& report) {
  if (report.timeline.empty()) return "";
  constexpr int kColours = 6;
  const TimelinePlot plot(report.timeline);
  std::string svg = plot.axes(report.timeline_unit);
  std::string legend;
  int number = 0;
  bool found = false;
  for (const Series& series : split_series(report.timeline)) {
    const int colour = number++ % kColours;
    const TimelinePoint& last = series.back();
    svg += fmt::format(R"(<g class="series{}">{}</g>)", colour, plot.line(series));
    legend += fmt::format(R"(<li><i class="series{}"></i>{} <small>{} in {}</small></li>)", colour,
                          markup_text(last.op), with_commas(last.reached), duration_text(last.seconds));
    found |= last.findings > 0;
  }
  if (found) legend += R"(<li><i class="found"></i>a new finding</li>)";
  return fmt::format(
      R"(<figure class="timeline"><svg viewBox="0 0 {} {}" role="img" aria-label="Coverage over time">{}</svg>)"
      R"(<ul class="legend">{}</ul></figure>)",
      TimelinePlot::kWidth, TimelinePlot::kHeight, svg, legend);
}

std::string error_map_chart(const ErrorMap& map) {
  if (map.total == 0 || map.cells.empty()) return "";
  const std::int64_t width = map.shape.empty() ? 1 : map.shape.back();
  const std::int64_t height = element_count(map.shape) / width;
  const int cell_width = std::min(384 / map.columns, 24);
  const int cell_height = std::min(168 / map.rows, 24);
  std::string cells;
  for (int i = 0; i < map.rows * map.columns; ++i) {
    if (map.cells[i] == 0) continue;
    const Span rows(i / map.columns, map.rows, height);
    const Span columns(i % map.columns, map.columns, width);
    const std::int64_t size = (rows.end - rows.begin) * (columns.end - columns.begin);
    // Opacity starts at 0.5, so that one wrong element in a million still shows.
    const double shade = 0.5 + 0.5 * static_cast<double>(map.cells[i]) / static_cast<double>(size);
    cells += fmt::format(
        R"(<rect x="{}" y="{}" width="{}" height="{}" opacity="{:.2f}"><title>{}, {}: {} of {} wrong</title></rect>)",
        i % map.columns * cell_width, i / map.columns * cell_height, cell_width, cell_height, shade,
        rows.text("row"), columns.text("column"), map.cells[i], size);
  }
  const int right = map.columns * cell_width;
  const int bottom = map.rows * cell_height;
  std::string grid;
  for (int x = 0; x <= right; x += cell_width) grid += fmt::format("M{} 0V{}", x, bottom);
  for (int y = 0; y <= bottom; y += cell_height) grid += fmt::format("M0 {}H{}", y, right);
  std::string labels = R"(<text class="end" x="-6" y="10">row 0</text><text y="-6">0</text>)";
  if (height > 1) labels += fmt::format(R"(<text class="end" x="-6" y="{}">{}</text>)", bottom, height - 1);
  if (width > 1) labels += fmt::format(R"(<text class="end" x="{}" y="-6">{}</text>)", right, width - 1);
  return fmt::format(
      R"(<figure class="map"><svg viewBox="-56 -20 {0} {1}" width="{0}" role="img" aria-label="Wrong elements">)"
      R"(<path class="tensor" d="M0 0H{2}V{3}H0z"/>{4}<path class="seams" d="{5}"/>{6}</svg>)"
      R"(<figcaption>As first seen, in {9}: {7} of {8} wrong</figcaption></figure>)",
      right + 58, bottom + 24, right, bottom, cells, grid, labels, with_commas(map.total),
      with_commas(height * width), shape_text(map.shape));
}

}  // namespace quantfuzz::harness
