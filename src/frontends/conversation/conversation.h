#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <variant>

#include "session/session.h"

/// What the terminal, the pipe and editors share: a session on a thread of its own, and what a user's input means.
namespace smith::conversation {

/// Something to show that is no event, such as the answer to a slash command. Its text is not yet safe for a terminal.
struct Notice {
  enum class Kind { text, error, diff, progress };  // Progress is a line of a download, a set-up or a check.
  Kind kind = Kind::text;
  std::string text;
};

/// How a front end follows a conversation. All calls come on the conversation's thread.
class Listener : public session::Observer {
 public:
  /// The first call, unless the conversation cannot open. A new one makes its folder now, and removes it again if no
  /// message is ever sent.
  virtual void on_opened(const fs::path& /*folder*/) {}
  /// Each event of a resumed conversation's past, before the environment is rebuilt.
  virtual void on_past_event(const Event& /*event*/, const agent::SessionState& /*state*/) {}
  virtual void on_notice(const Notice& notice) = 0;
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
  fs::path folder;    ///< Where `@path` starts.
  std::string model;  ///< Its name, to show at once. Empty for the built-in model.
  /// These two are called on the conversation's thread. What they give may go on using the `Progress`.
  std::function<Result<SessionParts>(const Progress&, const Deadline&)> make_parts;
  std::function<Result<operation::SetModel>(const std::string& name, const Progress&, const Deadline&)> choose_model;
};

/// Which conversation a front end wants.
struct Request {
  fs::path folder;                          ///< The user's working folder. By default the current one.
  fs::path run;                             ///< The run to go on with. Empty for a new conversation.
  std::string model;                        ///< In place of the one in the flags and the settings, if not empty.
  std::vector<mcp::OutsideServer> servers;  ///< Besides those of the flags.
  bool can_ask = true;
};

/// The command line makes one of these from its flags. It is quick, and starts nothing.
using OptionsMaker = std::function<Result<Options>(const Request&)>;

/// What the user has typed: a slash command, or a message that may name files as `@path`.
struct Input {
  std::string text;
  std::vector<Image> images;
};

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
  /// `Interrupt` and `AnswerApproval` act at once, and are not counted as inputs. `Interrupt` also drops the inputs
  /// that are waiting. Others wait like a command.
  void submit(Operation operation);
  /// Interrupts the turn and closes, as /quit does. It does not wait.
  void close() { closing_.request(); }

 private:
  using Work = std::variant<Input, Operation>;

  Result<> run();
  Result<> open_session();
  Result<> show_past();
  /// Nothing once it is closing.
  std::optional<Work> wait_for_work();
  Result<> take(Work work);
  Result<> take_command(std::string_view name, const std::string& argument);
  void add_work(Work work);
  void pass_on_steering();
  void run_session();

  Options options_;
  Listener& listener_;
  Progress progress_;
  Cancellation closing_;
  Deadline until_;

  std::mutex mutex_;  ///< For the next five.
  std::unique_ptr<session::Session> session_;
  std::deque<Work> waiting_;
  Cancellation woken_;
  int64_t inputs_ = 0;
  bool is_interrupted_ = false;  ///< Since the latest work was taken.

  std::thread thread_;
};

}  // namespace smith::conversation
