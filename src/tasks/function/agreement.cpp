#include "tasks/function/agreement.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace smith::functions {
namespace {

/// For each input, a label that equal values share. It is empty where the function gave no value.
using Behaviour = std::vector<std::string>;

Result<std::vector<Behaviour>> behaviours_on(const std::vector<std::string>& calls, const FunctionSpec& task,
                                             std::span<const session::Candidate> candidates, AssertRunner& runner,
                                             const Deadline& deadline) {
  std::map<std::string, std::vector<std::string>> values;
  for (const session::Candidate& candidate : candidates) {
    const std::string& source = candidate.outcome.solution;
    if (!values.contains(source)) values[source] = SMITH_TRY(runner.values_of(task, source, calls, deadline));
  }
  std::vector<Behaviour> behaviours(candidates.size());
  for (size_t input = 0; input < calls.size(); ++input) {
    sandbox::Frame described;
    for (const session::Candidate& candidate : candidates)
      described.push_back(values[candidate.outcome.solution][input]);
    const sandbox::Frame labels =
        SMITH_TRY(runner.judge().call("function_task.agreement", "label", described, deadline));
    for (size_t at = 0; at < candidates.size(); ++at) behaviours[at].push_back(labels.at(at));
  }
  return behaviours;
}

/// How often any function, this one included, gives the value that this one gives.
int64_t support_for(const Behaviour& behaviour, std::span<const Behaviour> all) {
  int64_t support = 0;
  for (const Behaviour& other : all) {
    for (size_t input = 0; input < behaviour.size(); ++input)
      support += !behaviour[input].empty() && behaviour[input] == other[input] ? 1 : 0;
  }
  return support;
}

}  // namespace

Result<session::Ranking> rank_by_agreement(const FunctionSpec& task, std::span<const session::Candidate> candidates,
                                           AssertRunner& runner, const Deadline& deadline) {
  sandbox::Frame question{task.function};
  question.insert(question.end(), task.tests.begin(), task.tests.end());
  const sandbox::Frame calls =
      SMITH_TRY(runner.judge().call("function_task.inputs", "further_calls", question, deadline));
  if (calls.empty()) return session::rank_by_votes(candidates);

  const std::vector<Behaviour> behaviours = SMITH_TRY(behaviours_on(calls, task, candidates, runner, deadline));
  std::vector<std::string> keys;
  for (size_t at = 0; at < behaviours.size(); ++at) {
    // Functions that fail on most inputs have only their failure in common.
    const bool mostly_fails = std::ranges::count(behaviours[at], "") * 2 > std::ssize(calls);
    keys.push_back(mostly_fails ? fmt::format("attempt {}", at) : join(behaviours[at], ","));
  }
  session::Ranking ranking = session::rank_by_votes(candidates, keys);
  for (size_t at = 0; at < behaviours.size(); ++at) {
    if (const auto failures = std::ranges::count(behaviours[at], ""); failures > 0)
      ranking.notes[at] += fmt::format("; fails on {} of the {} further inputs", failures, calls.size());
  }
  const bool is_tie = ranking.best.size() > 1;
  const size_t best =
      std::ranges::max(ranking.best, {}, [&](size_t at) { return support_for(behaviours[at], behaviours); });
  const auto agreeing = std::ranges::count(keys, keys[best]);
  ranking.best = {best};
  ranking.reason =
      agreeing == 1
          ? fmt::format("no two of the {} answers agree on all {} further inputs", keys.size(), calls.size())
          : fmt::format("{} of the {} answers agree on {} further inputs", agreeing, keys.size(), calls.size());
  if (is_tie) ranking.reason += ", and no other answer's values are more common";
  return ranking;
}

}  // namespace smith::functions
