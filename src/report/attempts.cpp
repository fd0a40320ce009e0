#include "report/attempts.h"

#include <algorithm>

#include "base/clip.h"
#include "base/private_files.h"
#include "base/text.h"
#include "report/figures.h"
#include "report/report.h"
#include "report/saved_run.h"

namespace smith::report {
namespace {

constexpr size_t kAttemptAnswerBytes = 20'000;

Json attempt_json(const event::AttemptRecord& attempt) {
  Json json = {{"number", attempt.number}, {"folder", attempt.folder}, {"stop_reason", nullptr}};
  if (attempt.outcome) json.update(schema::write(*attempt.outcome));
  json.update({{"note", attempt.note},
               {"steps", attempt.steps},
               {"requests", attempt.requests},
               {"usage", schema::write(attempt.usage)},
               {"seconds", attempt.seconds}});
  return json;
}

Result<std::vector<event::AttemptRecord>> records_in(const Json& list) {
  auto records = SMITH_TRY(schema::read<std::vector<event::AttemptRecord>>(list));
  for (size_t at = 0; at < records.size(); ++at) {
    if (!member(list[at], "stop_reason").is_null()) records[at].outcome = SMITH_TRY(schema::read<Outcome>(list[at]));
  }
  return records;
}

void shift_steps(Json& report, const char* list, int64_t by) {
  if (!member(report, list).is_array()) return;
  for (Json& each : report[list])
    if (member(each, "step").is_number_integer()) each["step"] = each["step"].get<int64_t>() + by;
}

Tone tone_of_attempt(const event::AttemptRecord& attempt) {
  if (!attempt.outcome) return Tone::faint;
  if (attempt.outcome->solved()) return Tone::good;
  return attempt.outcome->stop_reason == StopReason::needs_review ? Tone::notice : Tone::bad;
}

std::vector<Cell> attempt_row(const event::AttemptRecord& attempt, int64_t chosen) {
  const std::string name = attempt.number == 0
                               ? "Tie-break"
                               : fmt::format("{}{}", attempt.number, attempt.number == chosen ? " (chosen)" : "");
  const std::string bound = attempt.usage.estimated ? "≤ " : "";
  return {{name},
          {ending_in_words(attempt), tone_of_attempt(attempt)},
          {with_commas(attempt.steps)},
          {bound + with_commas(attempt.usage.input_tokens)},
          {bound + with_commas(attempt.usage.output_tokens)},
          {duration_text(attempt.seconds)},
          {gist_of(attempt.note, 300)}};
}

Fold attempt_fold(const event::AttemptRecord& attempt) {
  const Outcome& outcome = *attempt.outcome;
  Fold fold{.title = fmt::format("Attempt {}", attempt.number),
            .gist = gist_of(outcome.error.value_or(outcome.solution), 140),
            .badge = ending_in_words(attempt),
            .tone = tone_of_attempt(attempt)};
  if (outcome.error) fold.blocks.emplace_back(Note{clip(*outcome.error, kAttemptAnswerBytes)});
  if (!outcome.solution.empty()) fold.blocks.emplace_back(Listing{"", clip(outcome.solution, kAttemptAnswerBytes)});
  fold.blocks.emplace_back(
      Note{fmt::format("Its steps are in {}/report.html.", gist_of(attempt.folder, 100)), Tone::faint});
  return fold;
}

}  // namespace

event::AttemptRecord SavedAttempt::record() const {
  return {.number = number,
          .folder = folder,
          .outcome = state.finished ? std::optional(state.finished->outcome) : std::nullopt,
          .steps = std::ssize(state.steps),
          .requests = state.totals.requests(),
          .usage = state.totals.usage(),
          .seconds = state.seconds,
          .step_reports = report_json(state)["steps"]};
}

Result<std::vector<SavedAttempt>> read_attempts(const fs::path& folder, int64_t count) {
  SMITH_TRY(check_plain_files(folder, {kAttemptsFolder}));
  std::vector<SavedAttempt> attempts;
  for (int64_t number = 1; number <= count; ++number)
    attempts.push_back({number, fmt::format("{}/{}", kAttemptsFolder, number)});
  std::error_code error;
  for (fs::directory_iterator entry(folder / kAttemptsFolder, error), end; entry != end; entry.increment(error)) {
    if (const std::string name = entry->path().filename(); name.starts_with(kTieBreakPrefix))
      attempts.push_back({0, fmt::format("{}/{}", kAttemptsFolder, name)});
  }
  std::ranges::sort(attempts.begin() + count, attempts.end(), {}, &SavedAttempt::folder);
  for (SavedAttempt& attempt : attempts) {
    const fs::path file = folder / attempt.folder / journal::kFileName;
    if (!fs::exists(file, error)) continue;
    const std::vector<journal::Entry> entries = SMITH_TRY(journal::read(file));
    attempt.state = state_of_entries(entries);
  }
  return attempts;
}

event::AttemptChosen list_attempts(const std::vector<SavedAttempt>& attempts) {
  event::AttemptChosen list;
  for (const SavedAttempt& attempt : attempts)
    (attempt.number == 0 ? list.tie_breaks : list.attempts).push_back(attempt.record());
  return list;
}

agent::SessionState with_attempts(agent::SessionState run, const std::vector<SavedAttempt>& attempts) {
  // A run that was killed has no event from the time in which its attempts worked.
  double sum = 0;
  for (const SavedAttempt& attempt : attempts) {
    sum += attempt.state.seconds;
    if (!run.finished)
      run.seconds = std::max({run.seconds, attempt.state.seconds, sum / static_cast<double>(run.attempts_at_once)});
  }
  run.apply(event::AttemptsStarted{run.attempts_at_once});
  run.apply(list_attempts(attempts));
  return run;
}

std::string ending_in_words(const event::AttemptRecord& attempt) {
  if (!attempt.outcome) return attempt.steps == 0 ? "not begun" : "unfinished";
  return short_verdict(*attempt.outcome);
}

void add_attempts(Json& report, const event::AttemptChosen& choice, size_t step_text_bytes) {
  Json steps = Json::array();
  const auto add_steps = [&](const Json& own, int64_t attempt) {
    for (Json step : own) {
      if (!step.is_object()) continue;
      for (const char* name : {"llm_output", "sandbox_input", "sandbox_output"}) {
        if (const std::string text = string_member(step, name); text.size() > step_text_bytes)
          step[name] = clip(text, step_text_bytes);
      }
      step.update({{"step", steps.size() + 1}, {"attempt_number", attempt}});
      steps.push_back(std::move(step));
    }
  };
  const auto add_all = [&](const std::vector<event::AttemptRecord>& records) {
    Json list = Json::array();
    for (const event::AttemptRecord& record : records) {
      list.push_back(attempt_json(record));
      add_steps(record.step_reports, record.number);
    }
    return list;
  };
  Json attempts = add_all(choice.attempts);
  Json tie_breaks = add_all(choice.tie_breaks);
  shift_steps(report, "messages", std::ssize(steps));
  add_steps(report["steps"], choice.chosen);
  report["iterations"] = steps.size();
  report["steps"] = std::move(steps);
  report["attempts"] = std::move(attempts);
  report["choice"] = {{"attempt_number", choice.chosen == 0 ? Json() : Json(choice.chosen)},
                      {"reason", choice.reason},
                      {"tie_breaks", std::move(tie_breaks)}};
}

Result<std::optional<event::AttemptChosen>> take_attempts(Json& report) {
  const Json told = member(report, "choice");
  if (!told.is_object() || !member(report, "steps").is_array()) return std::nullopt;
  const Json& chosen = member(told, "attempt_number");
  event::AttemptChosen choice{chosen.is_number_integer() ? chosen.get<int64_t>() : 0, string_member(told, "reason")};
  choice.attempts = SMITH_TRY(records_in(member(report, "attempts")).context("attempts"));
  choice.tie_breaks = SMITH_TRY(records_in(member(told, "tie_breaks")).context("tie_breaks"));
  Json own = Json::array();
  for (const Json& step : report["steps"])
    if (member(step, "attempt_number") == chosen) own.push_back(step);
  const int64_t others = std::ssize(report["steps"]) - std::ssize(own);
  report["steps"] = std::move(own);
  for (const char* list : {"steps", "messages"}) shift_steps(report, list, -others);
  return choice;
}

std::vector<Block> attempt_blocks(const event::AttemptChosen& choice) {
  std::vector<Block> blocks;
  if (choice.chosen != 0)
    blocks.emplace_back(Note{fmt::format("Attempt {} was chosen: {}.", choice.chosen, gist_of(choice.reason, 1000))});
  Table table{.head = {"Attempt", "Outcome", "Steps", "Input", "Output", "Time", "Comparison"}};
  for (const auto* records : {&choice.attempts, &choice.tie_breaks})
    for (const event::AttemptRecord& record : *records) table.rows.push_back(attempt_row(record, choice.chosen));
  blocks.emplace_back(std::move(table));
  for (const event::AttemptRecord& attempt : choice.attempts)
    if (attempt.outcome && attempt.number != choice.chosen) blocks.emplace_back(attempt_fold(attempt));
  return blocks;
}

}  // namespace smith::report
