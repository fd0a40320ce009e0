#include "report/document/svg.h"

#include <iterator>
#include <numeric>

#include <fmt/format.h>

#include "report/document/escape.h"
#include "report/document/scale.h"

namespace smith::report {

std::string series_class(size_t series) { return fmt::format("s{}", series % 6); }

double top_of_scale(const ColumnChart& chart) {
  double highest = 0.01;
  for (const auto& column : chart.columns)
    highest = std::max(highest, std::accumulate(column.parts.begin(), column.parts.end(), 0.0));
  const double decade = std::pow(10.0, std::floor(std::log10(highest)));
  for (const double factor : {1.0, 2.0, 3.0, 4.0, 6.0, 8.0})
    if (factor * decade >= highest) return factor * decade;
  return 10 * decade;
}

std::string columns_svg(const ColumnChart& chart) {
  const double top = top_of_scale(chart);
  const double slot = 100.0 / static_cast<double>(std::max<size_t>(chart.columns.size(), 1));
  const double width = chart.columns.size() > 60 ? slot : std::min(slot * 0.64, 9.0);
  std::string svg = fmt::format(R"(<svg class="columns" role="img" aria-label="{}">)", html_text(chart.label));
  const auto out = std::back_inserter(svg);
  for (const int y : {0, 50, 100}) fmt::format_to(out, R"(<line x2="100%" y1="{0}%" y2="{0}%"/>)", y);
  double middle = slot / 2;
  for (const auto& column : chart.columns) {
    fmt::format_to(out, R"(<a href="#{}" tabindex="-1"><title>{}</title>)", html_text(column.anchor),
                   html_text(column.tip));
    fmt::format_to(out, R"(<rect class="slot" x="{:.2f}%" width="{:.2f}%" height="100%"/>)", middle - slot / 2, slot);
    double y = 100;
    for (size_t series = 0; series < column.parts.size(); ++series) {
      const double height = 100 * share_of(column.parts[series], top);
      if (height <= 0) continue;
      y -= height;
      fmt::format_to(out, R"(<rect class="{}" x="{:.2f}%" y="{:.2f}%" width="{:.2f}%" height="{:.2f}%"/>)",
                     series_class(series), middle - width / 2, y, width, height);
    }
    if (column.marked) fmt::format_to(out, R"(<circle class="mark" cx="{:.2f}%" cy="{:.2f}%" r="4"/>)", middle, y);
    svg += "</a>";
    middle += slot;
  }
  // Label only as many columns as fit on a phone's screen.
  const size_t count = chart.columns.size();
  size_t stride = 1;
  for (size_t turn = 0; count > stride * (stride < 50 ? 10 : 6); ++turn)
    stride = turn % 3 == 1 ? stride * 5 / 2 : stride * 2;
  for (size_t number = stride; number <= count; number += stride)
    fmt::format_to(out, R"(<text x="{:.2f}%" y="100%" dy="16">{}</text>)", (static_cast<double>(number) - 0.5) * slot,
                   number);
  return svg + "</svg>";
}

std::string bar_svg(const BarChart::Bar& bar, double full) {
  std::string svg = fmt::format(R"(<svg class="bar" aria-hidden="true"><rect class="track" width="100%" height="100%" )"
                                R"(rx="3"/><rect class="{}" width="{:.1f}%" height="100%" rx="3"/>)",
                                series_class(bar.series), 100 * share_of(bar.value, full));
  if (bar.interval)
    svg += fmt::format(R"(<line x1="{0:.1f}%" x2="{1:.1f}%" y1="50%" y2="50%"/><line x1="{0:.1f}%" x2="{0:.1f}%" )"
                       R"(y2="100%"/><line x1="{1:.1f}%" x2="{1:.1f}%" y2="100%"/>)",
                       100 * share_of(bar.interval->first, full), 100 * share_of(bar.interval->second, full));
  return svg + "</svg>";
}

}  // namespace smith::report
