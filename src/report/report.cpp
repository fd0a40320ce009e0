#include "report/report.h"

#include <cmath>

#include "base/clip.h"
#include "schema/codec.h"

namespace smith::report {

void Report::add(const Event& event, const std::string& time) {
  totals_.add(event);
  if (const auto* started = std::get_if<event::RunStarted>(&event)) {
    started_ = *started;
    time_ = time;
  } else if (const auto* posed = std::get_if<event::ProblemPosed>(&event)) {
    posed_ = *posed;
  } else if (const auto* warning = std::get_if<event::Warning>(&event)) {
    warnings_.push_back(warning->text);
  } else if (const auto* fresh = std::get_if<event::FreshAttempt>(&event)) {
    attempt_ = fresh->attempt;
  } else if (const auto* finished = std::get_if<event::RunFinished>(&event)) {
    finished_ = *finished;
  } else if (const auto* sent = std::get_if<event::RequestSent>(&event)) {
    if (steps_.empty() || steps_.back().request.step != sent->step) steps_.push_back({.time = time});
    steps_.back().request = *sent;
    steps_.back().attempt = attempt_;
  }
  if (!steps_.empty()) add_to_step(event, steps_.back());
}

void Report::add_to_step(const Event& event, Step& step) {
  step.totals.add(event);
  if (const auto* reply = std::get_if<event::ReplyReceived>(&event)) step.reply = reply->text;
  if (const auto* started = std::get_if<event::CodeStarted>(&event)) step.code = started->code;
  if (const auto* ran = std::get_if<event::CodeFinished>(&event)) step.output = ran->output;
  if (const auto* finished = std::get_if<event::StepFinished>(&event)) step.output = finished->observation;
}

Json Report::step_json(const Step& step, size_t text_bytes) {
  const auto text = [&](const std::string& whole) {
    return whole.size() > text_bytes ? clip(whole, text_bytes) : whole;
  };
  const Usage usage = step.totals.usage();
  return {{"step", step.request.step},
          {"input_tokens", usage.input_tokens},
          {"output_tokens", usage.output_tokens},
          {"request_time_ms", std::round(step.totals.request_seconds() * 1e4) / 10},
          {"retries", step.totals.requests() - 1},
          {"timestamp", step.time},
          {"api_url", step.request.api_url},
          {"model_name", step.request.model},
          {"llm_output", text(step.reply)},
          {"sandbox_input", text(step.code)},
          {"sandbox_output", text(step.output)},
          {"attempt", step.attempt},
          {"usage_estimated", usage.estimated}};
}

Json Report::to_json(size_t step_text_bytes) const {
  const Outcome& outcome = finished_.outcome;
  const Usage usage = totals_.usage();
  Json steps = Json::array();
  for (const Step& step : steps_) steps.push_back(step_json(step, step_text_bytes));
  Json report = {{"format_version", kFormatVersion},
                 {"task_id", started_.task_id},
                 {"benchmark", started_.benchmark},
                 {"success", outcome.solved()},
                 {"verified", outcome.verified},
                 {"stop_reason", schema::write(outcome.stop_reason)},
                 {"error", schema::write(outcome.error)},
                 {"solution", outcome.solution},
                 {"iterations", steps_.size()},
                 {"total_requests", totals_.requests()},
                 {"total_input_tokens", usage.input_tokens},
                 {"total_output_tokens", usage.output_tokens},
                 {"total_cached_tokens", usage.cached_tokens},
                 {"usage_estimated", usage.estimated},
                 {"total_time_seconds", std::floor(finished_.seconds * 1000) / 1000},
                 {"cost_usd", schema::write(usage.cost_usd)},
                 {"timestamp", time_},
                 {"limits", schema::write(started_.limits)},
                 {"sampling", posed_.sampling},
                 {"walls", posed_.walls},
                 {"warnings", warnings_},
                 {"system_prompt", posed_.system_prompt},
                 {"steps", std::move(steps)}};
  if (finished_.details.is_object())
    for (const auto& item : finished_.details.items())
      if (!report.contains(item.key())) report[item.key()] = item.value();
  return report;
}

}  // namespace smith::report
