#include "frontends/conversation/conversation.h"

#include <algorithm>

#include "base/spelling.h"
#include "base/text.h"
#include "frontends/conversation/commands.h"
#include "frontends/conversation/mentions.h"
#include "frontends/conversation/status.h"
#include "journal/reader.h"
#include "session/stored_run.h"

namespace smith::conversation {
namespace {

constexpr size_t kMaxMessageBytes = 1 << 20;

Progress progress_for(Listener& listener) {
  const auto download = [&listener](std::string_view name, uint64_t done, uint64_t total) {
    listener.on_download(name, done, total);
  };
  return {[&listener](std::string_view text) { listener.on_notice({Notice::Kind::progress, std::string(text)}); },
          download};
}

}  // namespace

void Conversation::TurnWatch::on_event(const Event& event, const agent::SessionState& state) {
  if (std::holds_alternative<event::UserMessage>(event)) is_running = true;
  if (std::holds_alternative<event::RunFinished>(event)) {
    is_running = false;
    has_ended = true;
  }
  listener.on_event(event, state);
}

Conversation::Conversation(Options options, Listener& listener, Deadline until)
    : options_(std::move(options)),
      listener_(listener),
      turn_(listener),
      progress_(progress_for(listener)),
      until_(until.or_when(closing_)),
      thread_([this] {
        const Result<> ending = run();
        std::unique_ptr<session::Session> closed;
        {
          const std::scoped_lock lock(mutex_);
          closed = std::move(session_);
        }
        closed.reset();
        listener_.on_closed(ending || until_.cancelled() ? Result<>() : ending);
      }) {}

Conversation::~Conversation() {
  close();
  thread_.join();
}

void Conversation::send(Input input) { add_work(std::move(input)); }

void Conversation::add_work(Work work) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(work));
  woken_.request();
}

void Conversation::submit(Operation operation) {
  const bool interrupts = std::holds_alternative<operation::Interrupt>(operation);
  if (!interrupts && !std::holds_alternative<operation::AnswerApproval>(operation)) {
    add_work(std::move(operation));
    return;
  }
  const std::scoped_lock lock(mutex_);
  if (interrupts && !is_working_) {
    inputs_ += std::ssize(std::exchange(waiting_, {}));
    return;
  }
  if (interrupts) interruption_.request();
  if (session_) session_->submit(std::move(operation));
}

Result<> Conversation::run() {
  SMITH_TRY(open_session());
  while (std::optional<Work> work = wait_for_work()) {
    if (const Result<> taken = take(std::move(*work)); !taken) show_error(taken.error());
    run_session();
  }
  return {};
}

Result<> Conversation::open_session() {
  SessionParts parts = SMITH_TRY(options_.make_parts(progress_, until_));
  const bool resumes = parts.options.resume;
  project_ = string_member(parts.task.info.definition, "repository");
  auto opened = SMITH_TRY(
      session::Session::open(std::move(parts.task), std::move(parts.setup), std::move(parts.options), turn_, until_));
  {
    const std::scoped_lock lock(mutex_);
    session_ = std::move(opened);
  }
  listener_.on_opened(session_->folder());
  if (resumes) SMITH_TRY(show_past());
  SMITH_TRY(session_->prepare());
  turn_.has_ended = false;
  return {};
}

Result<> Conversation::show_past() {
  const std::vector<journal::Entry> entries = SMITH_TRY(journal::read(session_->folder() / journal::kFileName));
  agent::SessionState state;
  for (const journal::Entry& entry : entries) {
    state.apply(entry.event, entry.time, entry.clock);
    listener_.on_past_event(entry.event, state);
  }
  return {};
}

std::optional<Conversation::Work> Conversation::wait_for_work() {
  while (!until_.cancelled()) {
    std::unique_lock lock(mutex_);
    is_working_ = !waiting_.empty();
    if (is_working_) {
      interruption_ = Cancellation();
      return next_work();
    }
    const Cancellation woken = woken_ = Cancellation();
    const int64_t inputs = inputs_;
    lock.unlock();
    listener_.on_idle(session_->state(), inputs);
    ignore(until_.wait(woken.fd(), POLLIN));
  }
  return std::nullopt;
}

Conversation::Work Conversation::next_work() {
  Work next = std::move(waiting_.front());
  waiting_.pop_front();
  ++inputs_;
  return next;
}

Result<> Conversation::take(Work work) {
  Input* input = std::get_if<Input>(&work);
  if (input == nullptr) {
    session_->submit(std::get<Operation>(std::move(work)));
    return {};
  }
  listener_.on_input(*input);
  if (input->text.size() + input->attachments.size() > kMaxMessageBytes)
    return fail(Cause::input, "a message may have {}. Put it in a file of the project.",
                format_bytes(kMaxMessageBytes));
  input->text = valid_utf8(input->text);
  if (const std::optional<TypedCommand> command = typed_command(input->text))
    return take_command(*command, std::move(*input));
  send_message(std::move(*input));
  return {};
}

void Conversation::send_message(Input input) {
  if (trim(input.text).empty() && input.images.empty()) return;
  MessageWithFiles resolved =
      resolve_mentions({std::string(trim(input.text)), std::move(input.images)}, options_.folder, project_);
  for (std::string& warning : resolved.warnings) listener_.on_notice({Notice::Kind::text, std::move(warning)});
  resolved.message.text += input.attachments;
  session_->submit(std::move(resolved.message));
}

Result<> Conversation::take_command(const TypedCommand& command, Input input) {
  const auto& [name, argument] = command;
  const auto* known = std::ranges::find(kSlashCommands, name == "exit" ? "quit" : name, &SlashCommand::name);
  if (name == "new" || name == "clear") {
    return fail(Cause::input,
                "there is no command /{}. For a new conversation, /quit and run smith again; to shorten this one, "
                "/compact.",
                name);
  }
  if (known == kSlashCommands.end()) {
    std::vector<std::string> names;
    for (const SlashCommand& each : kSlashCommands) names.push_back(fmt::format("/{}", each.name));
    return fail(Cause::input,
                "there is no command /{}: /help lists them. {}To send it as a message, put a space first.", name,
                did_you_mean(fmt::format("/{}", name), names));
  }
  if (known->argument.empty() && !argument.empty()) return fail(Cause::input, "/{} takes nothing after it", name);

  const agent::SessionState& state = session_->state();
  const auto show = [&](std::string text) { listener_.on_notice({Notice::Kind::text, std::move(text)}); };
  if (name == "undo") session_->submit(operation::Undo{});
  if (name == "apply") session_->submit(operation::Apply{});
  if (name == "commit") session_->submit(operation::Commit{argument});
  if (name == "check") session_->submit(operation::SetCheck{argument});
  if (name == "compact") session_->submit(operation::Compact{});
  if (name == "status") show(status_text(state, session_->folder()));
  if (name == "help") show(help_text());
  if (known->name == "quit") close();
  if (name == "plan") {
    if (argument.empty() || !state.is_planning) session_->submit(operation::SetPlanMode{!state.is_planning});
    send_message({argument, std::move(input.images), std::move(input.attachments)});
  }
  if (name == "model" && argument.empty())
    show(fmt::format("The model is {}. /model NAME changes it.", state.model.name));
  if (name == "model" && !argument.empty()) {
    operation::SetModel model = SMITH_TRY(options_.choose_model(argument, until_.or_when(interruption_)));
    session_->submit(std::move(model));
  }
  if (name == "diff") {
    std::string patch = SMITH_TRY(session::read_saved_patch(session_->folder(), state.patch_file));
    if (patch.empty()) show("There are no pending changes.");
    if (!patch.empty()) listener_.on_notice({Notice::Kind::diff, std::move(patch)});
  }
  return {};
}

void Conversation::pass_on_steering() {
  while (turn_.is_running) {
    std::unique_lock lock(mutex_);
    const Input* next = waiting_.empty() ? nullptr : std::get_if<Input>(&waiting_.front());
    if (next == nullptr || typed_command(next->text) || interruption_.requested()) return;
    Work message = next_work();
    lock.unlock();
    if (const Result<> taken = take(std::move(message)); !taken) show_error(taken.error());
  }
}

void Conversation::run_session() {
  while (true) {
    const Result<bool> stepped = session_->step();
    if (!stepped) show_error(stepped.error());
    if (const std::optional<session::TurnResult>& turn = session_->last_turn();
        std::exchange(turn_.has_ended, false) && turn) {
      listener_.on_turn_end(*turn, session_->state());
      // An answer to a question is solved too, whatever the verdict on the pending changes.
      const bool is_solved = turn->outcome.solved() && turn->turn && !turn->turn->verdict.empty();
      if (options_.applies_solved && turn->patch && is_solved) session_->submit(operation::Apply{});
    }
    if (stepped ? !*stepped : until_.cancelled()) return;
    // The session ignores an interruption that comes just before its turn begins.
    if (turn_.is_running && interruption_.requested()) session_->submit(operation::Interrupt{});
    pass_on_steering();
  }
}

void Conversation::show_error(const Error& error) {
  if (!until_.cancelled()) listener_.on_notice({Notice::Kind::error, error.message});
}

}  // namespace smith::conversation
