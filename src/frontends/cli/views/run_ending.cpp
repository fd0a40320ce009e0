#include "frontends/cli/views/run_ending.h"

#include "base/first_few.h"
#include "base/text.h"
#include "frontends/cli/terminal/screen.h"
#include "proxy/address.h"
#include "report/attempts.h"
#include "tasks/repository/apply_run.h"

namespace smith::cli {
namespace {

/// The flag that gives twice as much of what ran out, or another model in place of one that is stuck.
std::string remedy_for(StopReason reason, const Limits& limits) {
  if (const std::optional<agent::Raise> raise = agent::raise_for(reason, limits)) return " " + raise->flag;
  const bool is_models_doing =
      reason == StopReason::stuck || reason == StopReason::gave_up || reason == StopReason::no_change;
  return is_models_doing ? " --model ANOTHER" : "";
}

/// Nothing unless a host was refused. A flag that is typed replaces the run's own, so those are repeated.
std::string host_flags(const Json& details) {
  const Json& repository = member(details, "repository");
  std::string flags;
  if (member(repository, "refused_hosts").empty()) return flags;
  for (const char* list : {"allow_hosts", "refused_hosts"}) {
    for (const Json& host : member(repository, list))
      if (host.is_string()) flags += " " + proxy::allow_host_flag(host.get<std::string>());
  }
  return flags;
}

void show_verdict(Screen& screen, const Outcome& outcome, const std::string& verdict) {
  const auto [style, sign] = outcome.solved()                                  ? std::pair(TextStyle::good, "✓ ")
                             : outcome.stop_reason == StopReason::needs_review ? std::pair(TextStyle::notice, "? ")
                                                                               : std::pair(TextStyle::bad, "✗ ");
  screen.line(style, fmt::format("{}{}", screen.sign(sign, ""), verdict));
  for (const ReviewReason& reason : outcome.review)
    screen.line(TextStyle::notice, fmt::format("  {}: {}", schema::name_of(reason.kind), reason.detail));
}

std::string verdict_of(const Outcome& outcome, const Json& details) {
  if (std::string own = string_member(details, "verdict"); outcome.solved() && !own.empty()) return own;
  if (outcome.solved()) return outcome.verified ? "Solved and verified" : "Answered, with no check to verify it";
  if (outcome.stop_reason == StopReason::interrupted) return "Interrupted";
  if (outcome.stop_reason == StopReason::needs_review) return "Needs review: only you can say if this patch is right";
  return fmt::format("{}: {}", is_failure(outcome.stop_reason) ? "Failed" : "Not solved", outcome.error.value_or(""));
}

void show_choice(Screen& screen, const event::AttemptChosen& choice) {
  if (choice.chosen == 0) return;
  for (const event::AttemptRecord& attempt : choice.attempts) {
    const bool is_chosen = attempt.number == choice.chosen;
    const std::string tokens = with_commas(attempt.usage.input_tokens + attempt.usage.output_tokens) + " tokens";
    screen.line(
        is_chosen ? TextStyle::bold : TextStyle::plain,
        trim_end(fmt::format("{} Attempt {:<2} {:<14} {:>8} {:>14}  {}", is_chosen ? "*" : " ", attempt.number,
                             report::ending_in_words(attempt), counted(attempt.steps, "step"), tokens, attempt.note)));
  }
  screen.line(TextStyle::plain, fmt::format("Attempt {} was chosen: {}.", choice.chosen, choice.reason));
  screen.write(TextStyle::plain, "\n");
}

}  // namespace

void show_run_ending(const session::TurnResult& finished, bool say_how_to_apply) {
  const int64_t steps = finished.steps;
  const Usage& used = finished.usage;
  Screen screen;
  const Outcome& outcome = finished.outcome;
  screen.write(TextStyle::plain, "\n");
  if (finished.choice) show_choice(screen, *finished.choice);
  const bool needs_review = outcome.stop_reason == StopReason::needs_review;
  // With no patch, the model's words are the answer, which is on standard output.
  if (const std::string summary = string_member(member(finished.details, "repository"), "summary");
      finished.patch && !trim(summary).empty())
    screen.write(TextStyle::plain, fmt::format("{}\n\n", trim(summary)));
  show_verdict(screen, outcome, verdict_of(outcome, finished.details));
  for (const Json& note : member(finished.details, "notes"))
    if (note.is_string()) screen.line(TextStyle::notice, "  " + note.get<std::string>());
  screen.line(
      TextStyle::plain,
      fmt::format("  {}, {}{} input and {} output tokens, {:.1f} s{}", counted(steps, "step"),
                  used.estimated ? "at most " : "", with_commas(used.input_tokens), with_commas(used.output_tokens),
                  finished.seconds, used.cost_usd.value_or(0) > 0 ? fmt::format(", ${:.4f}", *used.cost_usd) : ""));
  const bool stands =
      outcome.solved() || (finished.patch && member(member(finished.details, "repository"), "verification").is_null() &&
                           tasks::was_verified_earlier(finished.folder, outcome.solution));
  if (finished.patch) {
    const char* label = outcome.solved() ? "Patch" : stands ? "The earlier, verified patch" : "Unverified patch";
    screen.line(TextStyle::faint, fmt::format("  {}: {}", label, finished.patch->string()));
  } else if (!outcome.solved() && outcome.stop_reason != StopReason::no_change && !outcome.solution.empty()) {
    screen.line(TextStyle::faint, "  The best answer so far is the report's solution, unverified.");
  }
  std::vector<std::string> files;
  for (const Json& file : member(finished.details, "files")) files.push_back(string_member(file, "path"));
  if (!files.empty()) screen.line(TextStyle::plain, "  Saved: " + first_few(files));
  if (finished.report) screen.line(TextStyle::faint, "  Report: " + finished.report->string());
  if (finished.patch && say_how_to_apply)
    screen.line(TextStyle::plain,
                fmt::format("  To apply it: smith apply {}{}", as_shell_word(finished.folder.string()),
                            stands || needs_review ? "" : " --force"));
  screen.flush();
}

void show_turn_ending(const event::TurnEnd& turn, const Outcome& outcome) {
  Screen screen;
  if (!turn.files.empty()) screen.line(TextStyle::plain, "Changed: " + first_few(turn.files));
  if (!turn.verdict.empty()) show_verdict(screen, outcome, turn.verdict);
  screen.flush();
}

void say_how_to_go_on(const session::TurnResult& finished, const fs::path& output, bool apply) {
  if (finished.outcome.solved() || !finished.outcome.review.empty() || !finished.has_journal) return;
  Screen screen;
  screen.line(
      TextStyle::plain,
      fmt::format("  To go on: smith resume {}{}{}{}{}", as_shell_word(finished.folder.string()),
                  remedy_for(finished.outcome.stop_reason, finished.limits), host_flags(finished.details),
                  output.empty() ? "" : " --output " + as_shell_word(output.string()), apply ? " --apply" : ""));
  screen.flush();
}

}  // namespace smith::cli
