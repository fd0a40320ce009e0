#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <variant>

#include "base/progress.h"
#include "frontends/conversation/commands.h"
#include "frontends/conversation/event_notice.h"
#include "session/session.h"

/// What the terminal, the pipe and editors share: a session on a thread of its own, and what a user's input means.
namespace smith::conversation {

/// What the user has typed: a slash command, or a message that may name files as `@path`.
struct Input {
  std::string text;
  std::vector<Image> images;
  std::string attachments;  ///< Text that follows the message as it is: an `@` in it names no file.
};

/// How a front end follows a conversation. All calls come on the conversation's thread.
class Listener : public session::Observer {
 public:
  /// The first call, unless the conversation cannot open. A new one makes its folder now, and removes it again if no
  /// message is ever sent.
  virtual void on_opened(const fs::path& /*folder*/) {}
  /// Each event of a resumed conversation's past, before the environment is rebuilt.
  virtual void on_past_event(const Event& /*event*/, const agent::SessionState& /*state*/) {}
  /// What was passed to `send` is now taken up.
  virtual void on_input(const Input& /*input*/) {}
  virtual void on_notice(const Notice& notice) = 0;
  /// See `Progress::download`.
  virtual void on_download(std::string_view /*name*/, uint64_t /*done*/, uint64_t /*total*/) {}
  /// After a turn's last event, once its report is written.
  virtual void on_turn_end(const session::TurnResult& result, const agent::SessionState& state) = 0;
  /// All input so far has been dealt with. `inputs` counts the calls of `send` and `submit` whose work is done, so a
  /// front end that has made more since knows that it is not idle.
  virtual void on_idle(const agent::SessionState& /*state*/, int64_t /*inputs*/) {}
  /// The last call. `ending` is an error if the conversation could not open.
  virtual void on_closed(const Result<>& /*ending*/) {}
};

/// All that `Session::open` takes.
struct SessionParts {
  session::Task task;
  Result<sandbox::Setup> setup;
  session::SessionOptions options;
};

struct Options {
  fs::path folder;              ///< Where `@path` starts.
  std::string model;            ///< Its name, to show at once. Empty for the built-in model.
  bool applies_solved = false;  ///< Each turn that is solved is applied at once.
  /// These two are called on the conversation's thread. Both may go on using the first one's `Progress`.
  std::function<Result<SessionParts>(const Progress&, const Deadline&)> make_parts;
  std::function<Result<operation::SetModel>(const std::string& name, const Deadline&)> choose_model;
};

/// Which conversation a front end wants.
struct Request {
  fs::path folder;  ///< The user's working folder. By default the current one.
  fs::path run;     ///< The run to go on with. Empty for a new conversation.

  std::vector<mcp::OutsideServer> servers;  ///< Besides those of the flags.
};

/// The command line makes one of these from its flags. It is quick, and starts nothing.
using OptionsMaker = std::function<Result<Options>(const Request&)>;

/// Any thread may call its functions.
class Conversation {
 public:
  /// Returns at once, and opens the session behind. `listener` must outlive it. It closes when `until` is cancelled.
  Conversation(Options options, Listener& listener, Deadline until);
  /// Closes it, and waits until its report is written and its jails are gone.
  ~Conversation();
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;

  /// A message steers the turn that is running, if there is one. A command waits until that has ended.
  void send(Input input);
  /// `Interrupt` and `AnswerApproval` act at once, and are not counted as inputs. Others wait like a command. An
  /// `Interrupt` that comes before any work has begun, as while the session opens, drops the inputs that are waiting.
  void submit(Operation operation);
  /// Interrupts the turn and closes, as /quit does. It does not wait.
  void close() { closing_.request(); }

 private:
  using Work = std::variant<Input, Operation>;

  /// Passes all on to the listener, and notes where turns begin and end.
  struct TurnWatch : session::Observer {
    explicit TurnWatch(Listener& next) : listener(next) {}
    Result<> admit(const Event& event) override { return listener.admit(event); }
    void on_event(const Event& event, const agent::SessionState& state) override;
    void on_text(std::string_view text) override { listener.on_text(text); }
    void on_reasoning(std::string_view text) override { listener.on_reasoning(text); }

    Listener& listener;
    bool is_running = false;
    bool has_ended = false;  ///< And the listener has yet to hear of it.
  };

  void add_work(Work work);

  // These run on the conversation's thread.
  Result<> run();
  Result<> open_session();
  Result<> show_past();
  /// Nothing once it is closing.
  std::optional<Work> wait_for_work();
  /// `mutex_` is held.
  Work next_work();
  Result<> take(Work work);
  Result<> take_command(const TypedCommand& command, Input input);
  void send_message(Input input);
  void pass_on_steering();
  void run_session();
  void show_error(const Error& error);

  Options options_;
  Listener& listener_;
  TurnWatch turn_;
  Progress progress_;
  fs::path project_;
  Cancellation closing_;
  Deadline until_;

  /// Only the conversation's thread replaces `session_` and `interruption_`, so it may read them without this lock.
  std::mutex mutex_;
  std::unique_ptr<session::Session> session_;
  Cancellation interruption_;  ///< Of the work that was taken last.
  std::deque<Work> waiting_;
  Cancellation woken_;
  int64_t inputs_ = 0;
  bool is_working_ = false;

  std::thread thread_;
};

}  // namespace smith::conversation
