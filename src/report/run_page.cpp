#include "report/run_page.h"

#include <algorithm>

#include "base/clip.h"
#include "base/text.h"
#include "report/attempts.h"
#include "report/document/scale.h"
#include "report/figures.h"
#include "report/patch_blocks.h"
#include "report/step_blocks.h"

namespace smith::report {
namespace {

constexpr size_t kWarningsShown = 50;
constexpr size_t kNoteBytes = 2'000;

std::pair<std::string, Tone> headline_of(const event::RunFinished& ending) {
  const Outcome& outcome = ending.outcome;
  const std::string unfinished = string_member(ending.details, "unfinished");
  if (!unfinished.empty()) return {unfinished == "running" ? "Still running" : "Killed before it ended", Tone::notice};
  if (outcome.solved() && outcome.verified) return {"Solved and verified", Tone::good};
  if (outcome.solved()) return {"Answered, with no check to verify it", Tone::plain};
  if (outcome.stop_reason == StopReason::interrupted) return {"Interrupted", Tone::notice};
  if (is_failure(outcome.stop_reason))
    return {outcome.stop_reason == StopReason::model_error ? "The model failed" : "The sandbox failed", Tone::bad};
  if (outcome.stop_reason == StopReason::stuck) return {"Not solved: stuck", Tone::bad};
  if (outcome.stop_reason == StopReason::needs_review) return {"Needs review", Tone::notice};
  if (outcome.stop_reason == StopReason::no_change) return {"Not solved: nothing was changed", Tone::bad};
  if (outcome.stop_reason == StopReason::gave_up) return {"Not solved: the model gave up", Tone::bad};
  const std::string_view budget =
      outcome.stop_reason == StopReason::cost ? "money" : schema::name_of(outcome.stop_reason);
  return {"Not solved: out of " + replace_all(budget, "_", " "), Tone::bad};
}

/// What was asked, in the user's or the data set's words.
std::string goal_of(const agent::SessionState& run) {
  for (const char* key : {"goal", "task_definition", "problem_statement"})
    if (std::string goal = string_member(run.started.task, key); !goal.empty()) return goal;
  return run.started.is_conversation ? run.first_message : run.posed.statement;
}

std::string subject_of(const agent::SessionState& run) {
  const event::RunStarted& started = run.started;
  std::string subject = started.benchmark == "goal" ? started.task_id : started.benchmark + " " + started.task_id;
  if (!run.steps.empty()) subject += " · " + run.steps.front().request.model;
  if (run.time.size() >= 16) subject += fmt::format(" · {} {} UTC", run.time.substr(0, 10), run.time.substr(11, 5));
  return gist_of(subject, 300);
}

Tiles budget_tiles(const agent::SessionState& run) {
  const Limits& limits = run.started.limits;
  const Usage usage = run.totals.usage();
  const std::string bound = usage.estimated ? "≤ " : "";
  Tiles tiles;
  const auto add = [&](const char* label, StopReason reason, auto used, auto limit, const std::string& sign,
                       auto text) {
    const double share = share_of(static_cast<double>(used), static_cast<double>(limit));
    const Tone tone = run.ending().outcome.stop_reason == reason ? Tone::bad : Tone::plain;
    tiles.push_back({label, sign + text(used), "of " + text(limit), share, tone});
  };
  add("Steps", StopReason::steps, run.other_steps + std::ssize(run.steps), limits.steps, "", with_commas);
  add("Input tokens", StopReason::input_tokens, usage.input_tokens, limits.input_tokens, bound, with_commas);
  add("Output tokens", StopReason::output_tokens, usage.output_tokens, limits.output_tokens, bound, with_commas);
  add("Time", StopReason::time, run.ending().seconds, limits.seconds, "", duration_text);
  if (limits.cost_usd) {
    add("Cost", StopReason::cost, usage.cost_usd.value_or(0), *limits.cost_usd, bound, dollars);
  } else if (usage.cost_usd.value_or(0) > 0) {
    tiles.push_back({"Cost", bound + dollars(*usage.cost_usd), "no ceiling"});
  }
  return tiles;
}

void add_fact(Facts& facts, std::string name, const Json& value, Tone tone = Tone::plain) {
  if (const std::string text = value_text(value); !text.empty())
    facts.push_back({std::move(name), clip(text, kNoteBytes), tone});
}

void add_check_run(Facts& facts, const char* name, const Json& record, bool coloured = true) {
  if (!record.is_object()) return;
  const bool passed = member(record, "passed") == true;
  std::string detail = string_member(record, "summary");
  if (detail.empty()) detail = string_member(record, "ending");
  const std::string failures = value_text(member(record, "failures"));
  add_fact(facts, name,
           fmt::format("{}{}{}{}{}", passed ? "Passed" : "Failed", detail.empty() ? "" : ": ", detail,
                       failures.empty() ? "" : "\n", failures),
           !coloured ? Tone::plain : (passed ? Tone::good : Tone::bad));
}

std::vector<Block> check_blocks(const Json& details) {
  const Json& repository = member(details, "repository");
  if (member(repository, "check").is_null()) {
    const std::string usual = string_member(repository, "suggested_check");
    if (usual.empty()) return {};
    return {Note{fmt::format("There was none. Next time pass --check '{}'", usual), Tone::notice}};
  }
  Facts facts;
  add_fact(facts, "Command", member(repository, "check"));
  add_check_run(facts, "Before any change", member(repository, "baseline"));
  if (const Json& reproduced = member(repository, "reproduced"); reproduced.is_boolean()) {
    // The closing line gives the finding in words, after the verdict.
    const std::string verdict = string_member(details, "verdict");
    const size_t words = verdict.find(": ");
    add_fact(facts, "Reproduced",
             (reproduced == true ? "Yes" : "No") + (words == std::string::npos ? "" : verdict.substr(words)),
             reproduced == true ? Tone::good : Tone::notice);
  }
  add_check_run(facts, "With only its tests", member(member(repository, "reproduction"), "result"), false);
  add_check_run(facts, "With the tests as they were", member(repository, "with_old_tests"));
  add_check_run(facts, "With the patch", member(repository, "verification"));
  if (member(repository, "verification").is_null())
    facts.push_back({"With the patch", "Not run on this patch", Tone::notice});
  add_fact(facts, "Tests changed", member(repository, "changed_tests"));
  return {std::move(facts)};
}

Section result_section(const agent::SessionState& run, const Json& repository) {
  const Outcome& outcome = run.ending().outcome;
  if (outcome.solution.empty()) return {};
  if (is_patch(outcome.solution) && (!run.patch_file.empty() || repository.is_object())) {
    Section section{outcome.solved() ? "Patch" : "Unverified patch", patch_blocks(outcome.solution)};
    if (const std::string summary = string_member(repository, "summary"); !trim(summary).empty())
      section.blocks.insert(section.blocks.begin(), listing_of("The model's summary", summary, Syntax::prose));
    return section;
  }
  const Syntax syntax = run.started.task.contains("function_definition") ? Syntax::python : Syntax::output;
  return {outcome.solved() ? "Answer" : "Best answer so far", {listing_of("", outcome.solution, syntax)}};
}

std::vector<Block> setup_blocks(const agent::SessionState& run, const Json& repository) {
  Facts facts;
  if (!run.steps.empty()) {
    const event::RequestSent& last = run.steps.back().request;
    add_fact(facts, "Model", fmt::format("{} at {}", last.model, last.api_url));
  }
  add_fact(facts, "Sampling", run.posed.sampling);
  add_fact(facts, "Requests", with_commas(run.totals.requests()));
  if (run.starts > 1) add_fact(facts, "Started afresh", counted(run.starts - 1, "time"));
  if (run.resumptions > 0) add_fact(facts, "Resumed", counted(run.resumptions, "time"));
  add_fact(facts, "Repository", member(repository, "path"));
  add_fact(facts, "Set-up command", member(repository, "setup"));
  add_fact(facts, "Open ports", member(repository, "allow_ports"));
  add_fact(facts, "Variables passed", member(repository, "env"));
  add_fact(facts, "Revealed files", member(repository, "reveal"));
  add_fact(facts, "Hidden files", member(repository, "hidden"));
  add_fact(facts, "Copied because", member(repository, "copied_because"));
  add_fact(facts, "Sandbox", member(run.posed.walls, "tier"));
  add_fact(facts, "Walls", member(run.posed.walls, "active"));
  if (const Json& missing = member(run.posed.walls, "missing"); missing.is_object())
    for (const auto& wall : missing.items())
      add_fact(facts, "Missing wall", wall.key() + ": " + value_text(wall.value()), Tone::notice);

  std::vector<Block> blocks{std::move(facts)};
  const auto add_text = [&](const char* title, const std::string& text) {
    if (!text.empty())
      blocks.emplace_back(
          Fold{.title = title, .gist = gist_of(text, 140), .blocks = {listing_of("", text, Syntax::output)}});
  };
  add_text("System prompt", run.posed.system_prompt);
  add_text("Task, as posed", run.posed.statement);
  return blocks;
}

}  // namespace

Document run_page(const agent::SessionState& run) {
  const event::RunFinished& ending = run.ending();
  const Json& repository = member(ending.details, "repository");
  const auto [headline, tone] = headline_of(ending);
  Document page{.subject = subject_of(run), .headline = headline, .tone = tone, .lead = gist_of(goal_of(run), 300)};
  page.opening.emplace_back(budget_tiles(run));
  for (const ReviewReason& reason : ending.outcome.review)
    page.opening.emplace_back(
        Note{clip(fmt::format("{}: {}", schema::name_of(reason.kind), reason.detail), kNoteBytes), tone});
  if (const std::string error = ending.outcome.error.value_or("");
      !error.empty() && error != "interrupted" && ending.outcome.review.empty())
    page.opening.emplace_back(Note{clip(error, kNoteBytes), tone});
  if (run.totals.usage().estimated)
    page.opening.emplace_back(Note{"≤ marks an upper bound: a request's usage never arrived.", Tone::faint});
  for (size_t at = 0; at < std::min(run.warnings.size(), kWarningsShown); ++at)
    page.opening.emplace_back(Note{"Warning: " + clip(run.warnings[at], kNoteBytes), Tone::notice});
  if (run.warnings.size() > kWarningsShown)
    page.opening.emplace_back(
        Note{fmt::format("{} more are in report.json.", run.warnings.size() - kWarningsShown), Tone::notice});

  if (run.choice) page.sections.push_back({"Attempts", attempt_blocks(*run.choice)});
  page.sections.push_back({"Timeline", timeline_blocks(run)});
  page.sections.push_back({"Check", check_blocks(ending.details)});
  page.sections.push_back(result_section(run, repository));
  page.sections.push_back({run.choice ? "Steps of the chosen attempt" : "Steps", step_blocks(run)});
  page.sections.push_back({"Setup", setup_blocks(run, repository)});
  return page;
}

}  // namespace smith::report
