#include "benchmarks/datasets/catalog.h"

#include <algorithm>

#include "base/text.h"

namespace smith::datasets {
namespace {

const std::vector<DataSet>& catalog() {
  static const std::vector<Split> of_mbpp{
      {"test", 11, 510}, {"validation", 511, 600}, {"train", 601, 974}, {"prompt", 1, 10}, {"all"}};
  static const std::string mbpp_folder =
      "google-research/google-research/raw/f82046ba5aabbbb427dbfd38a254d26bff08b533/mbpp";
  static const std::vector<DataSet> sets{
      {.name = "swebench",
       .aliases = {"verified", "swebench-verified", "swe-bench/swe-bench_verified", "princeton-nlp/swe-bench_verified"},
       .splits = {{"test"}},
       .repository = "SWE-bench/SWE-bench_Verified"},
      {.name = "swebench-lite",
       .aliases = {"lite", "swe-bench/swe-bench_lite", "princeton-nlp/swe-bench_lite"},
       .splits = {{"test"}, {"dev"}},
       .repository = "SWE-bench/SWE-bench_Lite"},
      {.name = "mbpp",
       .aliases = {"mbpp-sanitized"},
       .splits = of_mbpp,
       .github_folder = mbpp_folder,
       .file = {"sanitized-mbpp.json", 255'053, "ca95deaa9a01ef0a6f439f88bcf0dd3db3563d22f22aad6cae04ebb9a8d8c8e9"}},
      {.name = "mbpp-full",
       .splits = of_mbpp,
       .github_folder = mbpp_folder,
       .file = {"mbpp.jsonl", 563'743, "ccf64ceae9c5403bf50a044cb6d505bfd2a2963ee58338ba268fd65beab92a9f"}},
      {.name = "mbpp-plus",
       .aliases = {"mbpp+"},
       .splits = {{"all"}},
       .github_folder = "evalplus/mbppplus_release/releases/download/v0.2.0",
       .file = {"MbppPlus-OriginFmt.jsonl.gz", 549'938,
                "7a5aec547b134fa297ee6c45f829298aa3f58de02547b8d8a5c3d85d9cb10efc"}},
  };
  return sets;
}

template <class Named>
std::string list_names(const std::vector<Named>& all) {
  std::vector<std::string> names;
  for (const Named& each : all) names.push_back(each.name);
  return join(names, ", ");
}

}  // namespace

Result<Choice> choose(const std::string& name) {
  const std::string lower = to_lower(name);
  const std::string wanted = lower.substr(0, lower.find(':'));
  for (const DataSet& set : catalog()) {
    if (set.name != wanted && std::ranges::count(set.aliases, wanted) == 0) continue;
    if (wanted == lower) return Choice{set, set.splits.front()};
    const auto split = std::ranges::find(set.splits, lower.substr(wanted.size() + 1), &Split::name);
    if (split != set.splits.end()) return Choice{set, *split};
    return fail(Cause::input, "{}: the splits of {} are {}", name, set.name, list_names(set.splits));
  }
  return fail(Cause::input, "{}: No such file, and the data sets with a name are {}", name, list_names(catalog()));
}

}  // namespace smith::datasets
