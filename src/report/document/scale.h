#pragma once

#include <algorithm>
#include <cmath>

#include "report/document/document.h"

namespace smith::report {

/// `part` divided by `whole`. The result is between 0 and 1 for any arguments.
inline double share_of(double part, double whole) {
  const double share = whole > 0 ? part / whole : 0;
  return std::isnan(share) ? 0 : std::clamp(share, 0.0, 1.0);
}

inline double end_of_scale(const BarChart& chart) {
  double full = chart.full;
  for (const BarChart::Bar& bar : chart.bars) full = std::max(full, bar.value);
  return full;
}

}  // namespace smith::report
