#include "session/attempts/ranking.h"

#include <algorithm>

#include "base/text.h"

namespace smith::session {
namespace {

std::string plain_answer(const Candidate& candidate) {
  if (candidate.is_patch) return candidate.outcome.solution;
  std::string text = to_lower(trim(candidate.outcome.solution));
  std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  const auto repeats = std::ranges::unique(text, [](char left, char right) { return left == ' ' && right == ' '; });
  text.erase(repeats.begin(), repeats.end());
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace

Ranking rank_by_votes(std::span<const Candidate> candidates, std::span<const std::string> keys) {
  Ranking ranking;
  int64_t most = 0;
  for (size_t at = 0; at < keys.size(); ++at) {
    const auto first = static_cast<size_t>(std::ranges::find(keys, keys[at]) - keys.begin());
    const int64_t votes = std::ranges::count(keys, keys[at]);
    ranking.notes.push_back(first != at ? fmt::format("agrees with attempt {}", candidates[first].attempt)
                                        : counted(votes, "vote"));
    if (first != at || votes < most) continue;
    if (votes > most) ranking.best.clear();
    most = votes;
    ranking.best.push_back(at);
  }
  ranking.reason = most == 1 ? fmt::format("the {} answers all differ", keys.size())
                             : fmt::format("{} of the {} answers agree on it", most, keys.size());
  return ranking;
}

Ranking rank_by_votes(std::span<const Candidate> candidates) {
  std::vector<std::string> keys;
  for (const Candidate& candidate : candidates) keys.push_back(plain_answer(candidate));
  return rank_by_votes(candidates, keys);
}

}  // namespace smith::session
