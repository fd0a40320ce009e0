#include "frontends/conversation/status.h"

#include "base/text.h"
#include "report/figures.h"

namespace smith::conversation {

std::string status_text(const agent::SessionState& state, const fs::path& folder) {
  std::vector<std::string> lines;
  const auto add = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) lines.push_back(fmt::format("{:<9}{}", name, value));
  };
  const auto part_of = [](int64_t used, int64_t limit) {
    return fmt::format("{} of {}", with_commas(used), with_commas(limit));
  };
  const Limits& limits = state.started.limits;
  const Usage used = state.totals.usage();
  add("Project", string_member(state.started.task, "repository"));
  add("Model", state.model.name);
  const std::optional<int64_t>& window = state.model.context_window;
  add("Context", fmt::format("about {} tokens",
                             window ? part_of(state.context_tokens(), *window) : with_commas(state.context_tokens())));
  if (const std::string check = state.check_command(); !check.empty())
    add("Check", fmt::format("{} ({})", check, replace_all(schema::name_of(state.check), "_", " ")));
  if (state.is_planning) add("Mode", "plan");
  add("Steps", part_of(state.other_steps + state.next_step - 1, limits.steps));
  add("Input", part_of(used.input_tokens, limits.input_tokens) + " tokens");
  add("Output", part_of(used.output_tokens, limits.output_tokens) + " tokens");
  add("Time", fmt::format("{} of {}", report::duration_text(state.seconds), report::duration_text(limits.seconds)));
  if (used.cost_usd || limits.cost_usd) {
    add("Cost", report::dollars(state.totals.known_cost_usd()) +
                    (limits.cost_usd ? " of " + report::dollars(*limits.cost_usd) : ""));
  }
  add("Folder", folder.string());
  return join(lines, "\n");
}

}  // namespace smith::conversation
