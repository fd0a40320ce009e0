#include "tools/closest.h"

#include <algorithm>
#include <bitset>

#include "base/text.h"

namespace smith::tools {
namespace {

constexpr size_t kMaxComparedLines = 30;
constexpr double kMinLikeness = 0.4;

/// The pairs of neighbouring characters in a line, hashed. Comparing two takes the same time for any length.
using Pairs = std::bitset<512>;

Pairs pairs_of(std::string_view line) {
  line = trim(line).substr(0, 200);
  Pairs pairs;
  for (size_t at = 1; at < line.size(); ++at) {
    pairs.set((static_cast<unsigned char>(line[at - 1]) * 131U + static_cast<unsigned char>(line[at])) % pairs.size());
  }
  return pairs;
}

}  // namespace

std::optional<size_t> closest_lines(const std::vector<std::string_view>& lines,
                                    const std::vector<std::string_view>& wanted) {
  std::vector<Pairs> target;
  size_t total = 0;
  for (size_t at = 0; at < std::min(wanted.size(), kMaxComparedLines); ++at) {
    total += target.emplace_back(pairs_of(wanted[at])).count();
  }

  // What is wanted may be only part of a line, so a pair that it lacks costs less than one that the line lacks.
  std::vector<double> scores(lines.size());
  for (size_t at = 0; at < lines.size(); ++at) {
    const Pairs line = pairs_of(lines[at]);
    for (size_t row = 0; row < target.size() && row <= at; ++row) {
      const size_t shared = (line & target[row]).count();
      scores[at - row] += static_cast<double>(shared) - 0.1 * static_cast<double>(line.count() - shared);
    }
  }
  const auto best = std::ranges::max_element(scores);
  if (best == scores.end() || *best <= kMinLikeness * static_cast<double>(total)) return std::nullopt;
  return static_cast<size_t>(best - scores.begin());
}

}  // namespace smith::tools
