#pragma once

#include <string>

#include "report/document/document.h"

/// Inline SVG. Widths are percentages and the labels are left to HTML, so a chart fits any screen with its text at
/// full size.
namespace smith::report {

/// A round number that is at least as large as every column.
double top_of_scale(const ColumnChart& chart);

std::string columns_svg(const ColumnChart& chart);
std::string bar_svg(const BarChart::Bar& bar, double full);

/// The class that colours a series.
std::string series_class(size_t series);

}  // namespace smith::report
