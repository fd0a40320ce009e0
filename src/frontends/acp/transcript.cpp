#include "frontends/acp/transcript.h"

#include <algorithm>

#include "base/clip.h"
#include "base/first_few.h"
#include "base/text.h"
#include "frontends/acp/content.h"
#include "frontends/conversation/step_summary.h"
#include "report/figures.h"
#include "session/image_folder.h"
#include "session/stored_run.h"

namespace smith::acp {
namespace {

constexpr size_t kCallTitleBytes = 100;
constexpr size_t kCallOutputBytes = 16 << 10;
constexpr size_t kShownDiffBytes = 4 << 20;
constexpr size_t kProgressLines = 10;
/// Code can call tools in a loop.
constexpr int kToolsShownInCall = 20;

std::string id_of_question(int64_t id) { return fmt::format("question-{}", id); }

std::string_view kind_of_tool(std::string_view name) {
  if (name == "read_file" || name == "list_files") return "read";
  if (name == "edit_file" || name == "write_file") return "edit";
  if (name == "move_file") return "move";
  if (name.starts_with("search_") || name == "find_references") return "search";
  return name == "install" ? "fetch" : "execute";
}

Json output_content(std::string_view output) { return text_content(as_code_block(clip(output, kCallOutputBytes))); }

}  // namespace

fs::path project_of(const agent::SessionState& state) { return string_member(state.started.task, "repository"); }

Json call_of_question(const event::ApprovalAsked& asked) {
  const ApprovalRequest& request = asked.request;
  using Kind = ApprovalRequest::Kind;
  // Some clients allow whatever only reads, with no question. So no question is of such a kind.
  const bool edits = request.kind == Kind::apply || request.kind == Kind::undo_applied;
  Json call = {{"toolCallId", id_of_question(asked.id)},
               {"title", printable(request.question)},
               {"kind", request.kind == Kind::plan ? "switch_mode"
                        : edits                    ? "edit"
                                                   : "other"},
               {"status", "pending"}};
  if (!request.detail.empty())
    call["content"] =
        Json::array({request.kind == Kind::plan ? text_content(request.detail) : output_content(request.detail)});
  return call;
}

std::optional<Json> usage_update(const agent::SessionState& state) {
  const Usage used = state.totals.usage();
  if (used.input_tokens == 0) return std::nullopt;
  // A size is required. Where the window is not known, the budget is the only known limit on a request.
  Json update = {{"sessionUpdate", "usage_update"},
                 {"used", state.context_tokens()},
                 {"size", state.model.context_window.value_or(state.started.limits.input_tokens)}};
  if (used.cost_usd) update["cost"] = {{"amount", *used.cost_usd}, {"currency", "USD"}};
  return update;
}

void Transcript::show(const Event& event, const agent::SessionState& state) {
  state_ = &state;
  if (const std::optional<conversation::Notice> notice = conversation::notice_of(event)) show_notice(*notice);
  if (std::holds_alternative<event::RunResumed>(event)) end_open_calls();
  std::visit(
      [&](const auto& each) {
        if constexpr (requires { this->on(each); }) on(each);
      },
      event);
}

void Transcript::show_past(const Event& event, const agent::SessionState& state) {
  if (const auto* message = std::get_if<event::UserMessage>(&event)) {
    send_chunk("user_message_chunk", message->text);
    for (const Json& image : image_blocks(message->images))
      send_update({{"sessionUpdate", "user_message_chunk"}, {"content", image}});
  }
  show(event, state);
}

void Transcript::send_update(Json update) {
  is_in_message_ = update["sessionUpdate"] == "agent_message_chunk";
  send_(std::move(update));
}

void Transcript::send_chunk(std::string_view kind, std::string_view markdown) {
  if (!markdown.empty()) send_update({{"sessionUpdate", kind}, {"content", text_block(markdown)}});
}

void Transcript::say(const std::string& markdown) {
  if (!markdown.empty()) send_chunk("agent_message_chunk", (is_in_message_ ? "\n\n" : "") + markdown);
}

bool Transcript::show_notice(const conversation::Notice& notice) {
  using Kind = conversation::Notice::Kind;
  if (notice.kind == Kind::diff) {
    say(as_code_block(clip(notice.text, kShownDiffBytes), "diff"));
  } else if (notice.kind != Kind::progress || notice.text.starts_with("warning:")) {
    const std::string text = (notice.kind == Kind::error ? "Error: " : "") + notice.text;
    say(contains(text, "\n") ? as_code_block(text) : as_prose(text));
  } else if (!check_) {
    return false;
  } else if (!notice.text.ends_with('\r')) {
    std::deque<std::string>& lines = check_->progress;
    lines.push_back(notice.text);
    if (lines.size() > kProgressLines) lines.pop_front();
    update_call(check_->id, {{"content", Json::array({output_content(join({lines.begin(), lines.end()}, "\n"))})}});
  }
  return true;
}

void Transcript::on(const event::RequestSent& sent) {
  reply_ = {.is_hidden = sent.for_summary,
            .text = conversation::MarkdownStream(state_->conversation.actions() == Actions::text)};
}

void Transcript::stream_reasoning(std::string_view text) {
  reply_.has_reasoning = true;
  if (!reply_.is_hidden) send_chunk("agent_thought_chunk", text);
}

void Transcript::stream_text(std::string_view text) {
  if (reply_.is_hidden) return;
  reply_.text.add(text);
  show_reply(reply_.text.certain_prose());
}

void Transcript::show_reply(std::string_view text) {
  if (text.size() <= reply_.shown_bytes) return;
  if (reply_.shown_bytes == 0) say(std::string(text));
  if (reply_.shown_bytes > 0) send_chunk("agent_message_chunk", text.substr(reply_.shown_bytes));
  reply_.shown_bytes = text.size();
}

void Transcript::on(const event::ReplyReceived& reply) {
  if (!reply_.has_reasoning) send_chunk("agent_thought_chunk", reply.reasoning);
  if (reply_.text.rest().empty()) reply_.text.add(state_->steps.back().prose());
  const bool its_code_runs = state_->action && !state_->action->code.empty();
  show_reply(its_code_runs ? reply_.text.rest_before_python() : reply_.text.rest());
}

void Transcript::on(const event::RequestFailed& failed) {
  if (failed.advice == Advice::retry) say(as_code_block(conversation::words_for_retry(failed)));
}

Transcript::Call Transcript::begin_call(const std::string& title, std::string_view kind, Json more) {
  Call call{.id = fmt::format("call-{}", ++calls_), .patch_file = state_->patch_file};
  more.update({{"sessionUpdate", "tool_call"},
               {"toolCallId", call.id},
               {"title", printable(title)},
               {"kind", kind},
               {"status", "in_progress"}});
  send_update(std::move(more));
  return call;
}

void Transcript::update_call(const std::string& id, const Json& changes) {
  Json update = {{"sessionUpdate", "tool_call_update"}, {"toolCallId", id}};
  update.update(changes);
  send_(std::move(update));
}

void Transcript::on(const event::CodeStarted& started) {
  if (conversation::only_gives_answer(started.code)) return;
  const std::string code = clip(started.code, kCallOutputBytes);
  step_ = begin_call(
      report::gist_of(code, kCallTitleBytes), "execute",
      {{"content", Json::array({text_content(as_code_block(code, "python"))})}, {"rawInput", {{"code", code}}}});
  step_->code = code;
}

void Transcript::on(const event::ToolCalled& called) {
  if (!step_ || ++step_->tools > kToolsShownInCall) return;
  const Json arguments = parse_json(called.arguments).value_or(Json());
  const fs::path project = project_of(*state_);
  const fs::path file = (project / string_member(arguments, "filepath")).lexically_normal();
  if (!project.empty() && file.has_filename() && is_within(file, project)) {
    const Json& line = member(arguments, "start_line");
    step_->locations.push_back({{"path", file.string()}});
    if (line.is_number_unsigned() && line <= INT32_MAX) step_->locations.back()["line"] = line;
  }
  update_call(step_->id, {{"title", printable(conversation::title_of_call(called))},
                          {"kind", kind_of_tool(called.name)},
                          {"locations", step_->locations}});
}

void Transcript::on(const event::CodeFinished& finished) {
  end_step(finished.end == StepEnd::completed, finished.output, finished.images);
}

void Transcript::on(const event::CodeCut& cut) { end_step(false, cut.output, {}); }

void Transcript::end_step(bool has_completed, std::string_view output, const std::vector<item::ImageFile>& images) {
  if (!step_) return;
  const Call call = *std::exchange(step_, std::nullopt);
  ShownEdits edits;
  if (call.patch_file != state_->patch_file) {
    const Result<std::string> before = session::read_saved_patch(run_folder_, call.patch_file);
    const Result<std::string> after = session::read_saved_patch(run_folder_, state_->patch_file);
    if (before && after) edits = show_edits(project_of(*state_), *before, *after);
  }
  Json content = std::move(edits.content);
  content.push_back(text_content(as_code_block(call.code, "python")));
  if (!trim(output).empty()) content.push_back(output_content(output));
  for (const Json& image : image_blocks(images)) content.push_back({{"type", "content"}, {"content", image}});
  Json changes = {{"status", has_completed ? "completed" : "failed"}, {"content", std::move(content)}};
  if (!edits.paths.empty()) {
    changes.update(
        {{"title", printable("Editing " + first_few(edits.paths))}, {"kind", "edit"}, {"locations", edits.locations}});
  }
  update_call(call.id, changes);
}

Json Transcript::image_blocks(const std::vector<item::ImageFile>& images) const {
  Json blocks = Json::array();
  for (const item::ImageFile& image : images) {
    if (const Result<std::string> data = session::ImageFolder(run_folder_).load(image))
      blocks.push_back({{"type", "image"}, {"mimeType", image.mime_type}, {"data", *data}});
  }
  return blocks;
}

void Transcript::on(const event::CheckStarted& started) {
  check_ = begin_call("Checking: " + report::gist_of(started.command, kCallTitleBytes), "execute", Json::object());
}

void Transcript::on(const event::CheckFinished& finished) {
  if (!check_) return;
  if (finished.state != CheckState::passed && !finished.is_requested) failed_check_ = check_->id;
  Json changes = {{"status", finished.state == CheckState::passed ? "completed" : "failed"}};
  // The last lines of progress may be of the run without the patch, which is meant to fail.
  changes["content"] = Json::array();
  if (!finished.text.empty()) changes["content"].push_back(output_content(finished.text));
  update_call(std::exchange(check_, std::nullopt)->id, changes);
}

void Transcript::explain_check(const std::optional<Verdict>& verdict) {
  const std::string id = std::exchange(failed_check_, {});
  if (!id.empty() && verdict && !verdict->feedback.empty())
    update_call(id, {{"content", Json::array({output_content(verdict->feedback)})}});
}

void Transcript::on(const event::ApprovalAsked& asked) {
  Json call = call_of_question(asked);
  question_ = call["toolCallId"];
  call["sessionUpdate"] = "tool_call";
  send_update(std::move(call));
}

void Transcript::on(const event::ApprovalAnswered& answered) {
  update_call(std::exchange(question_, {}), {{"status", answered.decision == Decision::no ? "failed" : "completed"}});
}

void Transcript::end_open_calls() {
  for (std::optional<Call>* call : {&step_, &check_})
    if (*call) update_call(std::exchange(*call, std::nullopt)->id, {{"status", "failed"}});
  if (!question_.empty()) update_call(std::exchange(question_, {}), {{"status", "failed"}});
}

void Transcript::on(const event::RunFinished& finished) {
  end_open_calls();
  if (!finished.turn) return;
  if (!finished.turn->is_summary_streamed) say(finished.turn->summary);
  say(as_prose(finished.turn->verdict));
  for (const ReviewReason& reason : finished.outcome.review) say(as_prose(reason.detail));
}

}  // namespace smith::acp
