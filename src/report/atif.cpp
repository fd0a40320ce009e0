#include "report/atif.h"

#include "report/settings_text.h"

namespace smith::report {
namespace {

Json metrics_of(const Usage& usage, const std::string& prefix) {
  Json metrics = {{prefix + "prompt_tokens", usage.input_tokens},
                  {prefix + "completion_tokens", usage.output_tokens},
                  {prefix + "cached_tokens", usage.cached_tokens}};
  if (usage.cost_usd) metrics[prefix + "cost_usd"] = *usage.cost_usd;
  if (usage.estimated) metrics["extra"] = {{"usage_estimated", true}};
  return metrics;
}

/// The calls that a piece of code made. Each names that code's own call as its parent.
void add_inner_calls(const agent::CodeRun& run, const std::string& id, Json& calls, Json& results) {
  size_t count = 0;
  for (const auto& [call, result] : run.tools) {
    const std::string inner = fmt::format("{}_{}", id, ++count);
    Json arguments = parse_json(call.arguments).value_or(Json());
    Json extra = {{"parent_call_id", id}};
    if (!arguments.is_object()) {
      arguments = Json::object();
      extra["malformed_arguments"] = call.arguments;
    }
    calls.push_back(
        {{"tool_call_id", inner}, {"function_name", call.name}, {"arguments", arguments}, {"extra", extra}});
    if (!result) continue;
    results.push_back({{"source_call_id", inner},
                       {"content", result->text},
                       {"extra", {{"is_error", result->is_error}, {"seconds", result->seconds}, {"seen_by", "code"}}}});
  }
}

/// Each piece of a step's code is a call of `python`.
void add_calls(const agent::Step& step, Json& entry) {
  Json calls = Json::array();
  Json results = Json::array();
  if (step.runs.empty() && !step.output().empty()) results.push_back({{"content", step.output()}});
  const std::vector<item::ToolCall> native = items_of<item::ToolCall>(step.reply_items());
  for (const agent::CodeRun& run : step.runs) {
    const auto at = static_cast<size_t>(&run - step.runs.data());
    const std::string id = fmt::format("call_{}{}", step.number(), at == 0 ? "" : fmt::format("-{}", at + 1));
    Json call = {{"tool_call_id", id}, {"function_name", "python"}, {"arguments", Json::object()}};
    if (run.code) call["arguments"]["code"] = run.code->code;
    if (at < native.size()) call["extra"]["provider_call_id"] = native[at].id;
    if (at < native.size() && !run.code) call["extra"]["raw_arguments"] = native[at].arguments;
    calls.push_back(std::move(call));
    if (run.finished || run.ran || run.cut) {
      Json extra = {{"end", run.cut ? "cut" : schema::name_of(run.execution().end)}, {"seconds", run.seconds()}};
      if (!run.images().empty()) extra["images"] = schema::write(run.images());
      results.push_back({{"content", step.output_of(run)}, {"source_call_id", id}, {"extra", std::move(extra)}});
    }
    add_inner_calls(run, id, calls, results);
  }
  if (!calls.empty()) entry["tool_calls"] = std::move(calls);
  if (!results.empty()) entry["observation"] = {{"results", std::move(results)}};
}

Json agent_entry(const agent::Step& step) {
  Json entry = {{"model_name", step.request.model}};
  if (step.reply && !step.reply->reasoning.empty()) entry["reasoning_content"] = step.reply->reasoning;
  add_calls(step, entry);
  entry["metrics"] = metrics_of(step.totals.usage(), "");
  entry["llm_call_count"] = step.totals.requests();
  Json& extra = entry["extra"] = {
      {"step", step.number()}, {"attempt", step.start}, {"request_seconds", step.totals.request_seconds()}};
  if (!step.failures().empty()) extra["failed_requests"] = schema::write(step.failures());
  if (!step.samples.empty()) extra["rejected_samples"] = schema::write(step.samples);
  if (step.reply && (step.reply->truncated || step.reply->closed)) extra["reply_cut_short"] = true;
  if (step.finished && step.finished->verdict) extra["verdict"] = schema::write(*step.finished->verdict);
  if (!step.finished) extra["unfinished"] = true;
  return entry;
}

class Trajectory {
 public:
  explicit Trajectory(const agent::SessionState& run) : run_(run) {}

  Json steps() {
    pose(run_.time);
    for (const agent::Step& step : run_.steps) {
      for (const agent::ConversationChange& change : step.changes) add(change);
      add("agent", step.time, step.prose(), agent_entry(step));
    }
    for (const agent::ConversationChange& change : run_.changes) add(change);
    return std::move(steps_);
  }

 private:
  void add(const char* source, const std::string& time, const std::string& message, const Json& rest = Json::object()) {
    Json entry = {{"step_id", steps_.size() + 1}, {"source", source}, {"message", message}};
    if (!time.empty()) entry["timestamp"] = time;
    entry.update(rest);
    steps_.push_back(std::move(entry));
  }

  void pose(const std::string& time) {
    add("system", time, run_.posed.system_prompt);
    if (!run_.posed.statement.empty())
      add(run_.started.is_conversation ? "system" : "user", time, run_.posed.statement);
  }

  void add(const agent::ConversationChange& change) {
    const auto context = [](const char* type, const char* boundary) {
      return Json{{"context_management", {{"type", type}, {"boundary", boundary}}}};
    };
    if (const auto* fresh = std::get_if<event::FreshStart>(&change.what)) {
      Json extra = context("reset", "replace");
      extra["fresh_attempt"] = schema::write(*fresh);
      add("system", change.time, "The conversation starts afresh: " + fresh->reason, {{"extra", extra}});
      pose(change.time);
    } else if (const auto* shrunk = std::get_if<event::HistoryShrunk>(&change.what)) {
      Json extra = context("pruning", "truncate");
      extra["history_shrunk"] = schema::write(*shrunk);
      add("system", change.time, "Old steps were shortened or dropped.", {{"extra", extra}});
    } else if (const auto* summarised = std::get_if<event::HistorySummarised>(&change.what)) {
      Json extra = summarised->summary.empty() ? Json::object() : context("compaction", "replace");
      extra["history_summarised"] = schema::write(*summarised);
      add("system", change.time, summarised->summary, {{"extra", extra}});
    } else if (const auto* message = std::get_if<event::UserMessage>(&change.what)) {
      Json rest = Json::object();
      if (message->steers) rest["extra"]["steers"] = true;
      if (!message->images.empty()) rest["extra"]["images"] = schema::write(message->images);
      add("user", change.time, message->text, rest);
    } else if (const auto* end = std::get_if<event::TurnEnd>(&change.what)) {
      if (!end->verdict.empty()) add("system", change.time, end->verdict, {{"extra", {{"turn", schema::write(*end)}}}});
    } else if (const auto* changed = std::get_if<event::SettingsChanged>(&change.what)) {
      add("system", change.time, describe_settings(*changed));
    } else if (const auto* undone = std::get_if<event::TurnUndone>(&change.what)) {
      Json extra = context("pruning", "truncate");
      extra["turn_undone"] = schema::write(*undone);
      add("system", change.time, "The user undid the last turn.", {{"extra", extra}});
    } else if (const auto* switched = std::get_if<event::SwitchedToText>(&change.what)) {
      add("system", change.time, switched->instructions);
    } else {
      const auto& resumed = std::get<event::RunResumed>(change.what);
      const Json facts = {{"limits", schema::write(resumed.limits)}, {"note", resumed.note}};
      add("system", change.time, "The run was resumed.", {{"extra", {{"run_resumed", facts}}}});
    }
  }

  const agent::SessionState& run_;
  Json steps_ = Json::array();
};

}  // namespace

Json to_atif(const agent::SessionState& run, const std::string& session_id) {
  Json agent = {{"name", "agent-smith"}, {"version", SMITH_VERSION}};
  if (!run.steps.empty()) agent["model_name"] = run.steps.front().request.model;
  agent["extra"] = {
      {"limits", schema::write(run.started.limits)}, {"sampling", run.posed.sampling}, {"walls", run.posed.walls}};

  Json steps = Trajectory(run).steps();
  Json metrics = metrics_of(run.totals.usage(), "total_");
  metrics["total_steps"] = steps.size();
  metrics["extra"]["total_requests"] = run.totals.requests();
  metrics["extra"]["total_seconds"] = run.ending().seconds;
  return {{"schema_version", "ATIF-v1.7"},
          {"session_id", session_id},
          {"agent", std::move(agent)},
          {"steps", std::move(steps)},
          {"final_metrics", std::move(metrics)},
          {"extra",
           {{"task_id", run.started.task_id},
            {"benchmark", run.started.benchmark},
            {"outcome", schema::write(run.ending().outcome)},
            {"warnings", run.warnings},
            {"details", run.ending().details}}}};
}

}  // namespace smith::report
