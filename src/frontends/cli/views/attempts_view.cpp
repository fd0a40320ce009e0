#include "frontends/cli/views/attempts_view.h"

#include "base/text.h"
#include "report/figures.h"

namespace smith::cli {
namespace {

constexpr size_t kStepGistBytes = 70;

std::string shared_budget_line(const agent::SessionState& run) {
  const Limits& limits = run.started.limits;
  return fmt::format("{} attempts, {} at a time, share {}, {} input and {} output tokens, {}{} s",
                     run.started.attempt_count, run.attempts_at_once, counted(limits.steps, "step"),
                     with_commas(limits.input_tokens), with_commas(limits.output_tokens),
                     limits.cost_usd ? fmt::format("${}, ", *limits.cost_usd) : "", limits.seconds);
}

/// What a step did, or what was wrong with its answer.
std::string gist_of_step(const agent::Step& step) {
  const std::optional<Verdict>& verdict = step.finished->verdict;
  if (verdict && !verdict->ends_task()) return report::gist_of(verdict->feedback, kStepGistBytes);
  const std::string code = step.code();
  return report::gist_of(code.empty() ? step.prose() : code, kStepGistBytes);
}

}  // namespace

session::Observer& AttemptsView::of_attempt(int64_t number) {
  const std::scoped_lock lock(mutex_);
  return attempts_.try_emplace(number, *this, number).first->second;
}

void AttemptsView::warn_once(const std::string& text) {
  if (warnings_.insert(text).second) screen_.line(TextStyle::notice, "warning: " + text);
}

void AttemptsView::on_event(const Event& event, const agent::SessionState& state) {
  const std::scoped_lock lock(mutex_);
  if (const auto* warning = std::get_if<event::Warning>(&event)) warn_once(warning->text);
  if (!quiet_ && std::holds_alternative<event::AttemptsStarted>(event))
    screen_.line(TextStyle::bold, shared_budget_line(state));
  screen_.flush();
}

void AttemptsView::show(int64_t attempt, const Event& event, const agent::SessionState& state) {
  const std::scoped_lock lock(mutex_);
  const auto say = [&](TextStyle style, const std::string& text) {
    if (!quiet_) screen_.line(style, (attempt == 0 ? "  Tie-break" : fmt::format("  Attempt {}", attempt)) + text);
  };
  if (const auto* warning = std::get_if<event::Warning>(&event)) {
    // Later ones are about this attempt's work, and are shown if it is chosen.
    if (!state.is_posed) warn_once(warning->text);
  } else if (std::holds_alternative<event::ProblemPosed>(event)) {
    say(TextStyle::faint, " begins, with " + counted(state.steps_left(), "step"));
  } else if (std::holds_alternative<event::RunResumed>(event) && state.is_posed) {
    say(TextStyle::faint, " goes on, with " + counted(state.steps_left(), "more step"));
  } else if (const auto* step = std::get_if<event::StepFinished>(&event)) {
    say(TextStyle::faint, fmt::format(", step {}: {}", step->step, gist_of_step(state.steps.back())));
  } else if (const auto* failed = std::get_if<event::RequestFailed>(&event);
             failed != nullptr && failed->advice == Advice::retry) {
    say(TextStyle::notice,
        fmt::format(": {} (retry in {:.1f} s)", report::gist_of(failed->error, 200), failed->wait_seconds));
  } else if (const auto* finished = std::get_if<event::RunFinished>(&event)) {
    say(finished->outcome.solved() ? TextStyle::good : TextStyle::plain,
        ": " + report::short_verdict(finished->outcome));
  }
  screen_.flush();
}

}  // namespace smith::cli
