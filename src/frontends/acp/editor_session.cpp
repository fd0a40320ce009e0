#include "frontends/acp/editor_session.h"

#include "base/first_few.h"
#include "base/random.h"
#include "base/text.h"
#include "frontends/acp/content.h"
#include "frontends/conversation/commands.h"
#include "frontends/runs/run_list.h"
#include "report/figures.h"
#include "session/run_spec.h"
#include "session/stored_run.h"
#include "session/turns/turn_end.h"

namespace smith::acp {
namespace {

constexpr size_t kSessionTitleBytes = 100;

Json permission_option(Decision decision, std::string_view name) {
  const char* kind = decision == Decision::no     ? "reject_once"
                     : decision == Decision::once ? "allow_once"
                                                  : "allow_always";
  return {{"optionId", schema::name_of(decision)}, {"name", name}, {"kind", kind}};
}

/// The protocol has no reason for time or cost. `end_turn` would pass for success, and `max_tokens` blame the tokens.
std::string_view protocol_stop_reason(StopReason reason) {
  switch (reason) {
    case StopReason::steps:
    case StopReason::time:
    case StopReason::cost:
      return "max_turn_requests";
    case StopReason::input_tokens:
    case StopReason::output_tokens:
      return "max_tokens";
    case StopReason::interrupted:
      return "cancelled";
    default:
      return "end_turn";
  }
}

std::string verdict_on(const std::string& patch, const agent::SessionState& state) {
  const agent::Judgement* judged = state.judgement_of(patch);
  if (judged == nullptr) return "Not verified";
  std::string verdict = session::verdict_line(judged->outcome, judged->details);
  for (const ReviewReason& reason : judged->outcome.review) verdict += "; " + reason.detail;
  return judged->outcome.solved() ? verdict : "Not verified. " + verdict;
}

Json commands_update() {
  Json commands = Json::array();
  for (const conversation::SlashCommand& command : conversation::kSlashCommands) {
    if (command.name == "quit") continue;  // The editor closes its own sessions.
    commands.push_back({{"name", command.name}, {"description", command.summary}});
    if (!command.argument.empty()) commands.back()["input"] = {{"hint", command.argument}};
  }
  return {{"sessionUpdate", "available_commands_update"}, {"availableCommands", std::move(commands)}};
}

}  // namespace

std::string title_of_session(std::string_view first_message) {
  return printable(report::gist_of(first_message, kSessionTitleBytes));
}

EditorSession::EditorSession(rpc::Peer& peer, std::string id, SessionSettings settings, Progress log)
    : peer_(peer), log_(std::move(log)), id_(std::move(id)), settings_(std::move(settings)) {
  if (id_.empty()) held_updates_.emplace();
}

EditorSession::~EditorSession() { conversation_.reset(); }

std::string EditorSession::id() const {
  const std::scoped_lock lock(mutex_);
  return id_;
}

SessionSettings EditorSession::options() const {
  const std::scoped_lock lock(mutex_);
  return settings_;
}

Result<> EditorSession::open(conversation::Options options, const Deadline& until, const Deadline& deadline) {
  {
    const std::scoped_lock lock(mutex_);
    conversation_.emplace(std::move(options), static_cast<conversation::Listener&>(*this), until);
  }
  SMITH_TRY(deadline.wait(idle_.fd(), POLLIN));
  const std::scoped_lock lock(mutex_);
  return ending_.value_or(Result<>());
}

void EditorSession::send(Json update) {
  const std::scoped_lock lock(sending_);
  if (held_updates_) {
    held_updates_->push_back(std::move(update));
    return;
  }
  peer_.notify({.method = "session/update", .params = {{"sessionId", id()}, {"update", std::move(update)}}});
}

void EditorSession::greet() {
  {
    const std::scoped_lock lock(sending_);
    for (Json& update : std::exchange(held_updates_, std::nullopt).value_or(std::vector<Json>()))
      peer_.notify({.method = "session/update", .params = {{"sessionId", id()}, {"update", std::move(update)}}});
  }
  send(commands_update());
}

Result<EditorSession::Finished> EditorSession::run_input(const std::function<void()>& start, const Deadline& deadline) {
  std::unique_lock lock(mutex_);
  if (ending_) return fail(Error{Cause::input, "this session has been closed. Load it to go on.", kNotFound});
  const Cancellation idle = idle_ = Cancellation();
  ++inputs_;
  finished_ = {};
  request_deadline_ = deadline;
  lock.unlock();
  start();
  if (!deadline.wait(idle.fd(), POLLIN)) {
    conversation_->submit(operation::Interrupt{});
    ignore(Deadline().wait(idle.fd(), POLLIN));
  }
  lock.lock();
  request_deadline_.reset();
  return std::move(finished_);
}

Result<Json> EditorSession::prompt(conversation::Input input, const Deadline& deadline) {
  if (deadline.cancelled()) return Json{{"stopReason", "cancelled"}};
  const bool is_command = conversation::typed_command(input.text).has_value();
  const Finished finished = SMITH_TRY(run_input([&] { conversation_->send(std::move(input)); }, deadline));
  Json result = {{"stopReason", "end_turn"}};
  if (finished.turn) {
    const Outcome& outcome = finished.turn->outcome;
    if (is_failure(outcome.stop_reason) && !deadline.cancelled())
      return fail(Cause::system, "{}", outcome.error.value_or(""));
    result["stopReason"] = protocol_stop_reason(outcome.stop_reason);
    result["_meta"]["smith"] = {{"stopReason", schema::name_of(outcome.stop_reason)}, {"verified", outcome.verified}};
    if (outcome.stop_reason != StopReason::interrupted && !deadline.cancelled())
      SMITH_TRY(offer_patch(finished, deadline));
  } else if (!finished.error.empty() && !is_command && !deadline.cancelled()) {
    return fail(Cause::input, "{}", finished.error);
  }
  if (deadline.cancelled()) result["stopReason"] = "cancelled";
  return result;
}

Result<> EditorSession::offer_patch(const Finished& finished, const Deadline& deadline) {
  if (finished.patch.empty()) return {};
  ShownEdits edits = show_edits(finished.project, "", finished.patch);
  edits.content.insert(edits.content.begin(), text_content(as_prose(finished.verdict)));
  const std::string id = "apply-" + random_hex(6);
  Json call = {{"toolCallId", id},
               {"title", printable(fmt::format("Apply the changes to {}? {}", first_few(edits.paths),
                                               report::gist_of(finished.verdict, 2 * kSessionTitleBytes)))},
               {"kind", "edit"},
               {"status", "pending"},
               {"content", std::move(edits.content)},
               {"locations", std::move(edits.locations)}};
  Json announced = call;
  announced["sessionUpdate"] = "tool_call";
  send(std::move(announced));

  const Json options = {permission_option(Decision::once, "Apply"), permission_option(Decision::no, "Not now")};
  bool is_applied = ask_client(call, options, deadline) != Decision::no && !deadline.cancelled();
  if (is_applied) {
    const Finished applying = SMITH_TRY(run_input([&] { conversation_->submit(operation::Apply{}); }, deadline));
    is_applied = applying.error.empty() && !deadline.cancelled();
  }
  send({{"sessionUpdate", "tool_call_update"}, {"toolCallId", id}, {"status", is_applied ? "completed" : "failed"}});
  return {};
}

Decision EditorSession::ask_client(const Json& call, const Json& options, const Deadline& deadline) {
  const Result<rpc::Message> response =
      peer_.call({.method = "session/request_permission",
                  .params = {{"sessionId", id()}, {"toolCall", call}, {"options", options}}},
                 deadline);
  if (!response) return Decision::no;
  const Json& outcome = member(response->result, "outcome");
  for (const Json& option : options) {
    if (member(outcome, "outcome") == "selected" && member(outcome, "optionId") == option["optionId"])
      return schema::read<Decision>(option["optionId"]).value_or(Decision::no);
  }
  return Decision::no;
}

Result<> EditorSession::set_option(const OptionParams& option, const Deadline& deadline) {
  const SessionSettings now = options();
  std::function<void()> start;
  if (option.id == "mode") {
    if (option.value != kWorkMode && option.value != kPlanMode)
      return fail(Cause::input, "the mode is either {} or {}", kWorkMode, kPlanMode);
    if (option.value == now.mode()) return {};
    start = [&] { conversation_->submit(operation::SetPlanMode{option.value == kPlanMode}); };
  } else if (option.id == "model") {
    if (trim(option.value).empty()) return fail(Cause::input, "value: expected the name of a model");
    if (option.value == now.model()) return {};
    start = [&] { conversation_->send({"/model " + option.value}); };
  } else {
    return fail(Cause::input, "the options are mode and model");
  }
  const Finished finished = SMITH_TRY(run_input(start, deadline));
  if (!finished.error.empty()) return fail(Cause::input, "{}", finished.error);
  return {};
}

void EditorSession::on_opened(const fs::path& folder) {
  const std::scoped_lock lock(mutex_);
  folder_ = folder;
  if (id_.empty()) id_ = frontends::name_of_run(folder);
  transcript_.emplace(folder, [this](Json update) { send(std::move(update)); });
}

void EditorSession::on_past_event(const Event& event, const agent::SessionState& state) {
  transcript_->show_past(event, state);
}

void EditorSession::on_event(const Event& event, const agent::SessionState& state) {
  transcript_->show(event, state);
  if (const auto* changed = std::get_if<event::SettingsChanged>(&event)) follow_settings(*changed, state);
  if (const auto* asked = std::get_if<event::ApprovalAsked>(&event)) answer(*asked);
  if (std::holds_alternative<event::UserMessage>(event) || std::holds_alternative<event::StepFinished>(event))
    send_figures(state);
}

void EditorSession::send_figures(const agent::SessionState& state) {
  if (std::optional<Json> usage = usage_update(state); usage && *usage != std::exchange(sent_usage_, *usage))
    send(std::move(*usage));
  if (!state.first_message.empty() && !std::exchange(has_sent_title_, true))
    send({{"sessionUpdate", "session_info_update"}, {"title", title_of_session(state.first_message)}});
}

void EditorSession::follow_settings(const event::SettingsChanged& changed, const agent::SessionState& state) {
  if (!changed.model && !changed.plan_mode) return;
  std::unique_lock lock(mutex_);
  // The event's own name for the model lacks its provider.
  if (const Result<session::RunSpec> spec = session::read_settings_in_journal(changed.settings); spec && changed.model)
    settings_.set_model(spec->model.model);
  settings_.set_planning(state.is_planning);
  const SessionSettings now = settings_;
  lock.unlock();
  if (changed.plan_mode) send({{"sessionUpdate", "current_mode_update"}, {"currentModeId", now.mode()}});
  send({{"sessionUpdate", "config_option_update"}, {"configOptions", now.config_options()}});
}

void EditorSession::answer(const event::ApprovalAsked& asked) {
  Json options =
      Json::array({permission_option(Decision::once, asked.request.is_grant() ? "Allow in this conversation" : "Yes")});
  if (asked.offers_always) options.push_back(permission_option(Decision::always, "Always allow in this project"));
  options.push_back(permission_option(Decision::no, "No"));
  std::unique_lock lock(mutex_);
  const std::optional<Deadline> deadline = request_deadline_;
  lock.unlock();
  const Decision decision = deadline ? ask_client(call_of_question(asked), options, *deadline) : Decision::no;
  // After a cancellation the code must not go on as if it had only been refused.
  if (deadline && deadline->cancelled()) conversation_->submit(operation::Interrupt{});
  conversation_->submit(operation::AnswerApproval{asked.id, decision});
}

void EditorSession::on_notice(const conversation::Notice& notice) {
  if (notice.kind == conversation::Notice::Kind::error) {
    const std::scoped_lock lock(mutex_);
    finished_.error = notice.text;
  }
  if (!transcript_ || !transcript_->show_notice(notice)) log_.notice(notice.text);
}

void EditorSession::on_turn_end(const session::TurnResult& result, const agent::SessionState& /*state*/) {
  const std::scoped_lock lock(mutex_);
  finished_.turn = result;
}

void EditorSession::on_idle(const agent::SessionState& state, int64_t inputs) {
  transcript_->end_open_calls();
  send_figures(state);
  const std::scoped_lock lock(mutex_);
  if (inputs != inputs_) return;
  settings_.set_planning(state.is_planning);
  if (finished_.turn && !state.is_planning) {
    finished_.patch = session::read_saved_patch(folder_, state.patch_file).value_or("");
    finished_.verdict = verdict_on(finished_.patch, state);
    finished_.project = project_of(state);
  }
  idle_.request();
}

void EditorSession::on_closed(const Result<>& ending) {
  const std::scoped_lock lock(mutex_);
  ending_ = ending;
  idle_.request();
}

}  // namespace smith::acp
