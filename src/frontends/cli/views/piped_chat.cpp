#include "frontends/cli/views/piped_chat.h"

#include <unistd.h>

#include "base/encoding.h"
#include "base/io.h"
#include "base/text.h"
#include "frontends/cli/terminal/exit_code.h"
#include "frontends/cli/terminal/output.h"
#include "frontends/cli/terminal/progress.h"
#include "frontends/cli/terminal/terminal.h"
#include "frontends/cli/views/run_ending.h"
#include "frontends/cli/views/run_view.h"
#include "frontends/runs/run_list.h"

namespace smith::cli {
namespace {

using conversation::Notice;

constexpr size_t kMaxPipedLineBytes = 1 << 20;

/// The lines of standard input that are not blank.
class InputLines {
 public:
  explicit InputLines(std::string first) {
    if (!first.empty()) next_ = std::move(first);
  }

  /// Nothing at the end.
  Result<std::optional<std::string>> peek(const Deadline& until) {
    while (!next_ && !(has_ended_ && buffer_.empty())) {
      const size_t end = buffer_.find('\n');
      if (std::min(end, buffer_.size()) > kMaxPipedLineBytes)
        return fail(Cause::input, "a line of standard input is over {}", format_bytes(kMaxPipedLineBytes));
      if (end == std::string::npos && !has_ended_) {
        has_ended_ = SMITH_TRY(read_some(STDIN_FILENO, buffer_, until)) == 0;
        continue;
      }
      std::string_view line = trim_end(std::string_view(buffer_).substr(0, end));
      line.remove_prefix(std::exchange(is_first_, false) ? marked_encoding(line).mark.size() : 0);
      if (contains(line, {"\0", 1})) return fail(Cause::input, "standard input is not text in UTF-8");
      if (!line.empty()) next_ = line;
      buffer_.erase(0, end == std::string::npos ? end : end + 1);
    }
    return next_;
  }
  void pop() { next_.reset(); }

 private:
  std::string buffer_;
  std::optional<std::string> next_;
  bool is_first_ = true;
  bool has_ended_ = false;
};

std::optional<Decision> decision_in(std::string_view line) {
  if (line == "/yes") return Decision::once;
  if (line == "/always") return Decision::always;
  if (line == "/no") return Decision::no;
  return std::nullopt;
}

/// It reads its input on the conversation's thread, whenever that waits for the user.
class PipedChat : public conversation::Listener {
 public:
  PipedChat(std::string first_message, const OutputFlags& shown, Deadline until)
      : lines_(std::move(first_message)), shown_(shown), until_(std::move(until)) {}

  Result<int> hold(conversation::Options options) {
    std::unique_lock starting(mutex_);
    conversation_.emplace(std::move(options), *this, until_);
    starting.unlock();
    ignore(Deadline().wait(closed_.fd(), POLLIN));
    conversation_.reset();
    SMITH_TRY(ending_);
    if (std::error_code ignored; !shown_.quiet && fs::exists(folder_ / journal::kFileName, ignored))
      tell_on_stderr("To go on: smith resume " + as_shell_word(frontends::name_of_run(folder_)));
    return until_.cancelled() ? interrupted_exit_code() : exit_code_;
  }

  void on_opened(const fs::path& folder) override {
    const std::scoped_lock has_started(mutex_);
    folder_ = folder;
  }

  void on_event(const Event& event, const agent::SessionState& state) override {
    const std::optional<Notice> notice = conversation::notice_of(event);
    if (!notice && !shown_.quiet) view_.on_event(event, state);
    if (const auto* checked = std::get_if<event::CheckFinished>(&event); checked != nullptr && checked->is_requested) {
      print(checked->text);
      exit_code_ = checked->state == CheckState::passed         ? kExitSolved
                   : checked->state == CheckState::needs_review ? kExitNeedsReview
                                                                : kExitNotSolved;
    } else if (notice) {
      tell(notice->text);
    }
    if (const auto* asked = std::get_if<event::ApprovalAsked>(&event)) answer(*asked);
  }

  void on_text(std::string_view text) override {
    if (!shown_.quiet) view_.on_text(text);
  }

  void on_download(std::string_view name, uint64_t done, uint64_t total) override {
    progress_.download(name, done, total);
  }

  void on_notice(const Notice& notice) override {
    if (notice.kind == Notice::Kind::progress) {
      progress_.notice(notice.text);
    } else if (notice.kind == Notice::Kind::error) {
      tell("smith: " + notice.text);
      exit_code_ = kExitBadInput;
    } else {
      print(notice.text);
    }
  }

  void on_turn_end(const session::TurnResult& result, const agent::SessionState& /*state*/) override {
    exit_code_ = exit_code_of(result.outcome);
    if (!result.turn) return;
    if (!result.turn->summary.empty()) print(result.turn->summary);
    view_.close();
    show_turn_ending(*result.turn, result.outcome);
  }

  void on_idle(const agent::SessionState& /*state*/, int64_t /*inputs*/) override {
    if (shown_.json) write_to_stdout("{\"type\":\"idle\"}\n");
    std::optional<std::string> line = next_line();
    for (; line && decision_in(*line); line = next_line()) {
      tell(fmt::format("{} is passed over: no question is open.", *line));
      lines_.pop();
    }
    if (!line) {
      conversation_->close();
      return;
    }
    lines_.pop();
    exit_code_ = kExitSolved;
    conversation_->send({std::move(*line)});
  }

  void on_closed(const Result<>& ending) override {
    if (!ending) ending_ = ending;
    view_.close();
    closed_.request();
  }

 private:
  std::optional<std::string> next_line() {
    const Result<std::optional<std::string>> line = lines_.peek(until_);
    if (!line && !until_.cancelled()) ending_ = fail(line.error());
    return line.value_or(std::nullopt);
  }

  /// A line that was written before the question was known must not pass for its answer, so "yes" is a message.
  void answer(const event::ApprovalAsked& asked) {
    tell(fmt::format("{} [/yes, {}/no]", asked.request.question, asked.offers_always ? "/always, " : ""));
    if (!asked.request.detail.empty()) tell(asked.request.detail);
    const std::optional<Decision> decision = decision_in(next_line().value_or(""));
    if (decision) lines_.pop();
    if (!decision) tell("The next line is no answer, so the answer is no.");
    conversation_->submit(operation::AnswerApproval{asked.id, decision.value_or(Decision::no)});
  }

  void tell(std::string_view text) {
    view_.close();
    tell_on_stderr(text);
  }

  void print(std::string text) {
    if (shown_.json) {
      tell(text);
      return;
    }
    view_.close();
    if (!text.ends_with('\n')) text += '\n';
    write_to_stdout(::isatty(STDOUT_FILENO) != 0 ? printable(text) : text);
  }

  InputLines lines_;
  OutputFlags shown_;
  Deadline until_;
  RunView view_;
  Progress progress_ = progress_on_stderr();
  fs::path folder_;
  int exit_code_ = kExitSolved;
  Result<> ending_;
  Cancellation closed_;
  std::mutex mutex_;  ///< Keeps the conversation's thread from using `conversation_` before that is set.
  std::optional<conversation::Conversation> conversation_;
};

}  // namespace

Result<int> chat_on_pipe(conversation::Options options, std::string first_message, const OutputFlags& shown,
                         const Deadline& until) {
  return PipedChat(std::move(first_message), shown, until).hold(std::move(options));
}

}  // namespace smith::cli
