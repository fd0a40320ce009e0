#include "eval/selection.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "base/text.h"

namespace smith::eval {
namespace {

constexpr int64_t kMostShards = 1'000'000;

}  // namespace

Result<Shard> Shard::parse(std::string_view text) {
  const auto number = [](std::string_view digits) {
    int64_t value = -1;
    const char* end = digits.data() + digits.size();
    return std::from_chars(digits.data(), end, value).ptr == end ? value : -1;
  };
  const std::vector<std::string_view> parts = split(text, '/');
  const Shard shard = parts.size() == 2 ? Shard{number(parts[0]), number(parts[1])} : Shard{-1};
  if (shard.index >= 0 && shard.index < shard.count && shard.count <= kMostShards) return shard;
  return fail(Cause::input, "--shard: expected I/N, with I from 0 to N - 1, such as 0/4; found {}", text);
}

Result<std::vector<std::string>> Selection::among(const std::vector<std::string>& all) const {
  std::set<std::string> unknown(ids.begin(), ids.end());
  std::vector<std::string> chosen;
  // `2` stands for `HumanEval/2`, unless it is itself an id.
  const auto short_form = [&](const std::string& id) {
    const std::string last = id.substr(id.rfind('/') + 1);
    return std::ranges::count(ids, last) > 0 && std::ranges::count(all, last) == 0 ? last : id;
  };
  for (const std::string& id : all)
    if (ids.empty() || unknown.erase(id) + unknown.erase(short_form(id)) > 0) chosen.push_back(id);
  if (!unknown.empty())
    return fail(Cause::input, "--ids: the data has no task {}",
                first_bytes(join({unknown.begin(), unknown.end()}, ", "), 400));
  if (limit) chosen.resize(std::min(chosen.size(), static_cast<size_t>(*limit)));
  return chosen;
}

}  // namespace smith::eval
