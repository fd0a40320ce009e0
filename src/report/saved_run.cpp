#include "report/saved_run.h"

#include "base/private_files.h"
#include "report/attempts.h"
#include "report/report.h"
#include "schema/format_version.h"

namespace smith::report {
namespace {

constexpr size_t kMaxSavedPatchBytes = 256 << 20;

std::string best_so_far(const agent::SessionState& run, const fs::path& folder) {
  if (run.patch_file.empty()) return run.best ? run.best->answer : "";
  // Only the name is taken from the journal, and no link is followed, so a run from elsewhere cannot put a file of this
  // machine's in a report.
  if (!check_plain_files(folder, {"patches"})) return "";
  return read_file(folder / "patches" / fs::path(run.patch_file).filename(), kMaxSavedPatchBytes).value_or("");
}

struct StoredStep {
  int64_t step = 0;
  int64_t start = 1;
  int64_t input_tokens = 0;
  int64_t output_tokens = 0;
  int64_t retries = 0;
  double milliseconds = 0;
  bool estimated = false;
  std::string model;
  std::string api_url;
  std::string reply;
  std::string code;
  std::string output;
  std::vector<agent::Sample> samples;

  static constexpr auto fields() {
    using schema::optional;
    using schema::required;
    using T = StoredStep;
    return std::tuple{required("step", &T::step),
                      optional("attempt", &T::start),
                      required("input_tokens", &T::input_tokens).between(0, 1e12),
                      required("output_tokens", &T::output_tokens).between(0, 1e12),
                      optional("retries", &T::retries).between(0, 1e5),
                      optional("request_time_ms", &T::milliseconds),
                      optional("usage_estimated", &T::estimated),
                      optional("model_name", &T::model),
                      optional("api_url", &T::api_url),
                      optional("llm_output", &T::reply),
                      optional("sandbox_input", &T::code),
                      optional("sandbox_output", &T::output),
                      optional("rejected_samples", &T::samples)};
  }
};

struct StoredReport {
  std::vector<StoredStep> steps;
  std::vector<std::string> warnings;
  std::optional<double> cost_usd;
  double seconds = 0;
  int64_t resumptions = 0;

  static constexpr auto fields() {
    using T = StoredReport;
    return std::tuple{schema::required("steps", &T::steps), schema::optional("warnings", &T::warnings),
                      schema::optional("cost_usd", &T::cost_usd), schema::required("total_time_seconds", &T::seconds),
                      schema::optional("resumptions", &T::resumptions)};
  }
};

void retell(const StoredStep& step, std::optional<double> cost_usd, agent::SessionState& run) {
  if (step.start != run.starts) run.apply(event::FreshStart{step.start, "the journal says why"}, "");
  for (const agent::Sample& sample : step.samples) {
    run.apply(event::RequestSent{.step = step.step, .model = step.model, .api_url = step.api_url}, "");
    run.apply(event::ReplyReceived{.step = step.step, .text = sample.text}, "");
    run.apply(event::SampleRejected{step.step, {.feedback = sample.feedback}}, "");
  }
  for (int64_t request = 0; request <= step.retries; ++request)
    run.apply(event::RequestSent{.step = step.step, .model = step.model, .api_url = step.api_url}, "");
  const Usage usage{step.input_tokens, step.output_tokens, 0, cost_usd, step.estimated};
  run.apply(
      event::ReplyReceived{.step = step.step, .text = step.reply, .usage = usage, .seconds = step.milliseconds / 1000},
      "");
  if (!step.code.empty())
    run.apply(event::CodeStarted{step.step, step.reply.substr(0, step.reply.find("```")), step.code}, "");
  run.apply(event::StepFinished{.step = step.step, .observation = step.output}, "");
}

}  // namespace

agent::SessionState state_of_entries(std::span<const journal::Entry> entries, bool keep_all_tool_calls) {
  agent::SessionState state{.keeps_all_tool_calls = keep_all_tool_calls};
  for (const journal::Entry& entry : entries) state.apply(entry.event, entry.time, entry.clock);
  return state;
}

Result<agent::SessionState> state_of_journal(const fs::path& journal, bool keep_all_tool_calls) {
  // Ask this before reading. Otherwise a run that ends in between would look as if it had been killed.
  const bool running = journal::has_writer(journal);
  const std::vector<journal::Entry> entries = SMITH_TRY(journal::read(journal));
  if (entries.empty()) return fail(Cause::input, "{} is empty: its run has not begun", journal.string());
  agent::SessionState run = state_of_entries(entries, keep_all_tool_calls);
  if (run.finished) return run;
  if (run.goes_on_in_attempts()) {
    const std::vector<SavedAttempt> attempts =
        SMITH_TRY(read_attempts(journal.parent_path(), run.started.attempt_count));
    run = with_attempts(std::move(run), attempts);
  }
  const char* error = running ? "The run has not ended. This is its journal so far."
                              : "The run's process ended without a report. `smith resume` goes on from here.";
  run.finished = {{StopReason::interrupted, false, best_so_far(run, journal.parent_path()), error},
                  run.seconds,
                  {{"unfinished", running ? "running" : "killed"}}};
  return run;
}

Result<agent::SessionState> state_of_report(Json report) {
  SMITH_TRY(schema::check_not_newer(report, kFormatVersion));
  const std::optional<event::AttemptChosen> choice = SMITH_TRY(take_attempts(report));
  StoredReport stored = SMITH_TRY(schema::read<StoredReport>(report));
  // A report has these two records' members under the same names.
  const event::RunStarted started = SMITH_TRY(schema::read<event::RunStarted>(report));
  const Outcome outcome = SMITH_TRY(schema::read<Outcome>(report));
  agent::SessionState run;
  run.apply(started, string_member(report, "timestamp"));
  run.posed = {.system_prompt = string_member(report, "system_prompt"),
               .sampling = member(report, "sampling"),
               .walls = member(report, "walls")};
  if (choice) run.apply(*choice);
  if (stored.cost_usd) *stored.cost_usd -= run.totals.known_cost_usd();
  const Json& messages = member(report, "messages");
  size_t told = 0;
  const auto retell_messages = [&](int64_t next_step) {
    for (; messages.is_array() && told < messages.size() && member(messages[told], "step") <= next_step; ++told)
      run.apply(schema::read<event::UserMessage>(messages[told]).value_or(event::UserMessage{}), "");
  };
  for (const StoredStep& step : stored.steps) {
    retell_messages(step.step);
    retell(step, stored.cost_usd, run);
    if (stored.cost_usd) stored.cost_usd = 0;  // Only the total is known, and only the total is shown.
  }
  retell_messages(run.next_step);
  run.warnings = std::move(stored.warnings);
  run.resumptions = stored.resumptions;
  run.finished = {outcome, stored.seconds, report};
  return run;
}

}  // namespace smith::report
