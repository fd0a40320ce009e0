#include "benchmarks/swebench/problem.h"

#include "base/clip.h"
#include "base/text.h"
#include "embedded/prompts/swebench_task.txt.h"
#include "embedded/prompts/swebench_untested.txt.h"

namespace smith::swebench {

std::string swebench_goal(const Issue& issue, std::string_view hints, bool has_tests) {
  // Hints are cut because every request repeats them, and some are a whole thread of an issue tracker.
  constexpr size_t kMaxHintBytes = 6000;
  const auto tidy = [](std::string_view text) { return replace_all(trim(text), "\r\n", "\n"); };
  std::string goal =
      fmt::format(fmt::runtime(trim(embedded::swebench_task)), fmt::arg("statement", tidy(issue.statement)));
  if (!trim(hints).empty()) goal += "\n\nFrom the issue's discussion:\n" + clip(tidy(hints), kMaxHintBytes);
  if (!has_tests) goal += fmt::format("\n\n{}", trim(embedded::swebench_untested));
  return goal;
}

}  // namespace smith::swebench
