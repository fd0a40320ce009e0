#include "tasks/function/agreement.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace smith::functions {
namespace {

/// What one function does with all the inputs.
struct Behaviour {
  /// For each input, a label that equal values share. It is empty where the function gave no value.
  std::vector<std::string> labels;
  bool is_constant = false;

  [[nodiscard]] int64_t failures() const { return std::ranges::count(labels, ""); }
  [[nodiscard]] bool mostly_fails() const { return failures() * 2 > std::ssize(labels); }
};

Result<std::vector<Behaviour>> behaviours_on(const std::vector<std::string>& calls, const FunctionSpec& task,
                                             std::span<const session::Candidate> candidates, AssertRunner& runner,
                                             const Deadline& deadline) {
  std::map<std::string, std::vector<std::string>> values;
  std::vector<Behaviour> behaviours;
  for (const session::Candidate& candidate : candidates) {
    const std::string& source = candidate.outcome.solution;
    if (!values.contains(source)) values[source] = SMITH_TRY(runner.values_of(task, source, calls, deadline));
    const std::vector<std::string>& own = values[source];
    behaviours.push_back({.is_constant = std::ranges::count(own, own.front()) == std::ssize(own)});
  }
  for (size_t input = 0; input < calls.size(); ++input) {
    sandbox::Frame described;
    for (const session::Candidate& candidate : candidates)
      described.push_back(values[candidate.outcome.solution][input]);
    const sandbox::Frame labels =
        SMITH_TRY(runner.judge().call("function_task.agreement", "label", described, deadline));
    for (size_t at = 0; at < candidates.size(); ++at) behaviours[at].labels.push_back(labels.at(at));
  }
  return behaviours;
}

/// How often any function, this one included, gives the value that this one gives.
int64_t support_for(const Behaviour& behaviour, std::span<const Behaviour> all) {
  int64_t support = 0;
  for (const Behaviour& other : all) {
    for (size_t input = 0; input < behaviour.labels.size(); ++input)
      support += !behaviour.labels[input].empty() && behaviour.labels[input] == other.labels[input] ? 1 : 0;
  }
  return support;
}

}  // namespace

Result<session::Ranking> rank_by_agreement(const FunctionSpec& task, std::span<const session::Candidate> candidates,
                                           AssertRunner& runner, const Deadline& deadline) {
  sandbox::Frame question{task.function};
  question.insert(question.end(), task.tests.begin(), task.tests.end());
  const sandbox::Frame calls =
      SMITH_TRY(runner.judge().call("function_task.inputs", "calls_to_compare", question, deadline));
  if (calls.size() < 2) return session::rank_by_votes(candidates);
  const std::vector<Behaviour> behaviours = SMITH_TRY(behaviours_on(calls, task, candidates, runner, deadline));

  // Functions that mostly fail, or always give one value, agree by accident. They count only if all are like that.
  const auto is_telling = [](const Behaviour& each) { return !each.is_constant && !each.mostly_fails(); };
  const bool any_is_telling = std::ranges::any_of(behaviours, is_telling);
  const auto counts = [&](size_t at) { return !any_is_telling || is_telling(behaviours[at]); };
  std::vector<std::string> keys;
  for (size_t at = 0; at < behaviours.size(); ++at)
    keys.push_back(counts(at) ? join(behaviours[at].labels, ",") : fmt::format("attempt {}", at));

  session::Ranking ranking = session::rank_by_votes(candidates, keys);
  for (size_t at = 0; at < behaviours.size(); ++at) {
    if (const int64_t failures = behaviours[at].failures(); failures > 0) {
      ranking.notes[at] += fmt::format("; fails on {} of the {} inputs", failures, calls.size());
    } else if (behaviours[at].is_constant) {
      ranking.notes[at] += "; always gives the same value";
    }
  }
  std::erase_if(ranking.best, [&](size_t at) { return !counts(at); });
  const bool is_tie = ranking.best.size() > 1;
  const size_t best =
      std::ranges::max(ranking.best, {}, [&](size_t at) { return support_for(behaviours[at], behaviours); });
  const auto agreeing = std::ranges::count(keys, keys[best]);
  ranking.best = {best};
  if (agreeing > 1) {
    ranking.reason = fmt::format("{} of the {} answers agree on {} inputs", agreeing, keys.size(), calls.size());
    if (is_tie) ranking.reason += ", and no such group's values are more common";
  } else {
    ranking.reason = is_tie ? fmt::format("on {} inputs, no other answer's values are more common", calls.size())
                            : fmt::format("on {} inputs, each other answer mostly fails or never varies", calls.size());
  }
  return ranking;
}

}  // namespace smith::functions
