#include "frontends/chat/status_line.h"

#include "report/figures.h"

namespace smith::chat {
namespace {

/// "950", "1.2k", "48k", "1.3M".
std::string rounded_count(int64_t count) {
  const auto amount = static_cast<double>(count);
  if (count < 1'000) return std::to_string(count);
  if (count < 9'950) return fmt::format("{:.1f}k", amount / 1e3);
  return count < 999'500 ? fmt::format("{:.0f}k", amount / 1e3) : fmt::format("{:.1f}M", amount / 1e6);
}

Line check_part(CheckState check, bool is_short) {
  switch (check) {
    case CheckState::none:
      break;
    case CheckState::not_run:
      return Line(is_short ? "check ?" : "check not run", style::kFaint);
    case CheckState::running:
      return Line(is_short ? "check …" : "check running", style::kFaint);
    case CheckState::passed:
      return Line(is_short ? "check ✓" : "check passed", style::kGood);
    case CheckState::failed:
      return Line(is_short ? "check ✗" : "check failed", style::kBad);
    case CheckState::needs_review:
      return Line(is_short ? "review" : "needs review", style::kWarning);
  }
  return Line("no check", style::kFaint);
}

/// All that follows the model's name.
Line status_figures(const Status& status, bool is_short) {
  const std::string_view gap = is_short ? "  " : " · ";
  Line line;
  const auto add = [&](const Line& part) { line.add(gap, style::kFaint).add(part); };
  if (!status.download.empty())
    return line.add(gap, style::kFaint).add("downloading " + status.download, style::kFaint);
  if (!status.is_open) return line.add(gap, style::kFaint).add("opening…", style::kFaint);
  if (status.is_planning) add(Line(is_short ? "plan" : "plan mode", {Colour::magenta}));
  const int64_t window = status.context_window.value_or(0);
  const std::string context = window > 0 ? fmt::format("{}%", (status.context_tokens * 100 + window - 1) / window)
                                         : rounded_count(status.context_tokens);
  add(Line(context + (is_short ? " ctx" : " context used"), style::kFaint));
  const std::string tokens = rounded_count(status.spent_tokens) + (is_short ? " tok" : " tokens spent");
  add(Line(status.spent_usd > 0 ? report::dollars(status.spent_usd) : tokens, style::kFaint));
  add(check_part(status.check, is_short));
  return line;
}

}  // namespace

void Status::update(const agent::SessionState& state) {
  if (!state.model.name.empty()) model = state.model.name;
  context_tokens = state.context_tokens();
  context_window = state.model.context_window;
  check = state.check;
  is_planning = state.is_planning;
  // A request that is under way counts as the most that it could take, which would make the figures jump.
  const agent::Step* step = state.unfinished_step();
  if (step != nullptr && !step->reply && !state.finished) return;
  const Usage used = state.totals.usage();
  spent_tokens = used.input_tokens + used.output_tokens;
  spent_usd = state.totals.known_cost_usd();
}

Line status_line(const Status& status, size_t columns) {
  Line whole = Line("  " + status.model, style::kFaint).add(status_figures(status, false));
  if (whole.width() <= columns) return whole;
  const Line figures = status_figures(status, true);
  const size_t room = room_after(figures.width() + 2, columns);
  const std::string name =
      width_of(status.model) <= room ? status.model : status.model.substr(status.model.rfind('/') + 1);
  return cut_to(Line("  ").add(cut_to(Line(name, style::kFaint), room)).add(figures), columns);
}

}  // namespace smith::chat
