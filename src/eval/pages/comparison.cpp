#include "eval/pages/comparison.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

namespace smith::eval {
namespace {

using SampleKey = std::pair<std::string, int64_t>;
using GradedTasks = std::map<SampleKey, TaskResult>;

void narrow(Scores& side, GradedTasks& graded, const std::vector<SampleKey>& keys) {
  side.results.clear();
  for (const SampleKey& key : keys) side.results.push_back(std::move(graded.at(key)));
  Summary summary = summarize(side.summary.benchmark, side.results);
  summary.model = side.summary.model;
  summary.settings = side.summary.settings;
  for (const TaskResult& result : side.results) {
    if (!side.measured && std::ranges::count(side.summary.tampering_ids, result.label(side.summary.samples)) > 0)
      summary.tampering_ids.push_back(result.label(summary.samples));
  }
  side.summary = std::move(summary);
}

/// A task counts once, however many samples it has, since those are alike.
Pairing pair_up(const Scores& first, const Scores& other) {
  std::map<std::string, int64_t> leads;
  for (size_t at = 0; at < first.results.size(); ++at) {
    const TaskResult& result = other.results[at];
    if (result.status != first.results[at].status) leads[result.id] += result.status == Status::passed ? 1 : -1;
  }
  Pairing pairing;
  for (const TaskResult& result : first.results) {
    if (const int64_t lead = std::exchange(leads[result.id], 0); lead != 0)
      (lead > 0 ? pairing.gained : pairing.lost).push_back(result.id);
  }
  pairing.p_value = paired_p_value(std::ssize(pairing.gained), std::ssize(pairing.lost));
  return pairing;
}

}  // namespace

double paired_p_value(int64_t only_one, int64_t only_other) {
  const auto total = static_cast<double>(only_one + only_other);
  // In logarithms, because 2^-total underflows past a thousand tasks.
  double log_term = -total * std::log(2.0);
  double tail = 0;
  for (int64_t count = 0; count <= std::min(only_one, only_other); ++count) {
    tail += std::exp(log_term);
    log_term += std::log((total - static_cast<double>(count)) / static_cast<double>(count + 1));
  }
  return std::min(1.0, 2 * tail);
}

std::vector<double> corrected_p_values(std::vector<double> p_values) {
  std::vector<size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t at) { return p_values[at]; });
  double floor = 0;
  for (size_t rank = 0; rank < order.size(); ++rank) {
    double& value = p_values[order[rank]];
    value = floor = std::clamp(value * static_cast<double>(order.size() - rank), floor, 1.0);
  }
  return p_values;
}

Result<Comparison> compare(std::vector<Scores> sides) {
  std::vector<GradedTasks> graded(sides.size());
  for (size_t at = 0; at < sides.size(); ++at)
    for (const TaskResult& result : sides[at].results)
      if (result.graded()) graded[at].emplace(SampleKey(result.id, result.sample), result);
  std::vector<SampleKey> common;
  std::set<SampleKey> taken;
  for (const TaskResult& result : sides.front().results) {
    const SampleKey key(result.id, result.sample);
    const bool in_all = std::ranges::all_of(graded, [&](const GradedTasks& tasks) { return tasks.contains(key); });
    if (in_all && taken.insert(key).second) common.push_back(key);
  }
  if (common.empty()) return fail(Cause::input, "there is nothing to compare: no task has been graded in all of these");

  Comparison comparison{std::move(sides)};
  std::vector<double> p_values;
  for (size_t at = 0; at < graded.size(); ++at) {
    Scores& side = comparison.sides[at];
    comparison.left_out.push_back(std::ssize(side.results) - std::ssize(common));
    narrow(side, graded[at], common);
    if (at == 0) continue;
    comparison.pairings.push_back(pair_up(comparison.sides.front(), side));
    p_values.push_back(comparison.pairings.back().p_value);
  }
  p_values = corrected_p_values(std::move(p_values));
  for (size_t at = 0; at < p_values.size(); ++at) comparison.pairings[at].p_value = p_values[at];
  return comparison;
}

Json comparison_json(const Comparison& comparison) {
  Json sides = Json::array();
  for (size_t at = 0; at < comparison.sides.size(); ++at) {
    const Scores& side = comparison.sides[at];
    Json entry = {{"name", side.name}, {"folder", side.folder.string()}, {"left_out", comparison.left_out[at]}};
    if (at > 0) {
      const Pairing& pairing = comparison.pairings[at - 1];
      entry["against_first"] = {
          {"gained_ids", pairing.gained}, {"lost_ids", pairing.lost}, {"p_value", pairing.p_value}};
    }
    entry["summary"] = schema::write(side.summary);
    sides.push_back(std::move(entry));
  }
  return {{"format_version", kFormatVersion},
          {"common_tasks", comparison.sides.front().summary.rated_tasks},
          {"evaluations", std::move(sides)}};
}

}  // namespace smith::eval
