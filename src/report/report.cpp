#include "report/report.h"

#include <cmath>

#include "base/clip.h"
#include "report/attempts.h"
#include "schema/codec.h"

namespace smith::report {
namespace {

Json step_json(const agent::Step& step, size_t text_bytes) {
  const auto text = [&](const std::string& whole) {
    return whole.size() > text_bytes ? clip(whole, text_bytes) : whole;
  };
  const Usage usage = step.totals.usage();
  Json json = {{"step", step.number()},
               {"input_tokens", usage.input_tokens},
               {"output_tokens", usage.output_tokens},
               {"request_time_ms", std::round(step.totals.request_seconds() * 1e4) / 10},
               {"retries", step.retries()},
               {"timestamp", step.time},
               {"api_url", step.request.api_url},
               {"model_name", step.request.model},
               {"llm_output", text(step.reply ? step.reply->text : "")},
               {"sandbox_input", text(step.code())},
               {"sandbox_output", text(step.output())},
               {"attempt", step.start},
               {"usage_estimated", usage.estimated}};
  if (step.is_undone || (!step.runs.empty() && step.runs.front().is_undone)) json["undone"] = true;
  for (const agent::Sample& sample : step.samples)
    json["rejected_samples"].push_back(schema::write(agent::Sample{text(sample.text), text(sample.feedback)}));
  return json;
}

/// Each message of the user's has the number of the step that follows it, and one that began a turn has that turn's
/// end.
Json messages_json(const agent::SessionState& run) {
  Json messages = Json::array();
  std::vector<size_t> turns;  // The message that began each one that stands.
  const auto add = [&](const std::vector<agent::ConversationChange>& changes, int64_t step) {
    for (const agent::ConversationChange& change : changes) {
      if (const auto* message = std::get_if<event::UserMessage>(&change.what)) {
        if (!message->steers) turns.push_back(messages.size());
        messages.push_back(schema::write(*message));
        messages.back().update({{"step", step}, {"timestamp", change.time}});
      } else if (const auto* end = std::get_if<event::TurnEnd>(&change.what); end != nullptr && !turns.empty()) {
        messages[turns.back()]["turn"] = schema::write(*end);
      } else if (std::holds_alternative<event::TurnUndone>(change.what) && !turns.empty()) {
        for (size_t at = turns.back(); at < messages.size(); ++at) messages[at]["undone"] = true;
        turns.pop_back();
      }
    }
  };
  for (const agent::Step& step : run.steps) add(step.changes, step.number());
  add(run.changes, run.next_step);
  return messages;
}

}  // namespace

Json report_json(const agent::SessionState& run, size_t step_text_bytes) {
  const event::RunFinished& finished = run.ending();
  const Outcome& outcome = finished.outcome;
  const Usage usage = run.totals.usage();
  Json steps = Json::array();
  for (const agent::Step& step : run.steps) steps.push_back(step_json(step, step_text_bytes));
  Json report = {{"format_version", kFormatVersion},
                 {"task_id", run.started.task_id},
                 {"benchmark", run.started.benchmark},
                 {"success", outcome.solved()},
                 {"verified", outcome.verified},
                 {"stop_reason", schema::write(outcome.stop_reason)},
                 {"error", schema::write(outcome.error)},
                 {"review", schema::write(outcome.review)},
                 {"solution", outcome.solution},
                 {"iterations", run.steps.size()},
                 {"total_requests", run.totals.requests()},
                 {"total_input_tokens", usage.input_tokens},
                 {"total_output_tokens", usage.output_tokens},
                 {"total_cached_tokens", usage.cached_tokens},
                 {"usage_estimated", usage.estimated},
                 {"total_time_seconds", std::floor(finished.seconds * 1000) / 1000},
                 {"cost_usd", schema::write(usage.cost_usd)},
                 {"timestamp", run.time},
                 {"limits", schema::write(run.started.limits)},
                 {"sampling", run.posed.sampling},
                 {"walls", run.posed.walls},
                 {"warnings", run.warnings},
                 {"resumptions", run.resumptions},
                 {"system_prompt", run.posed.system_prompt},
                 {"steps", std::move(steps)}};
  if (run.messages > 0) report["messages"] = messages_json(run);
  if (run.choice) add_attempts(report, *run.choice, step_text_bytes);
  if (finished.details.is_object())
    for (const auto& item : finished.details.items())
      if (!report.contains(item.key())) report[item.key()] = item.value();
  return report;
}

}  // namespace smith::report
