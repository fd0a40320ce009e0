#pragma once

#include <map>
#include <mutex>
#include <set>

#include "frontends/cli/terminal/screen.h"
#include "session/observer.h"

namespace smith::cli {

/// Shows a run's attempts on standard error, with a line for each step, since several may be at work.
class AttemptsView : public session::Observer {
 public:
  /// If `quiet`, it shows only warnings.
  explicit AttemptsView(bool quiet) : quiet_(quiet) {}

  /// Takes the run's own events.
  void on_event(const Event& event, const agent::SessionState& state) override;
  /// For `AttemptOptions::observer_of`. Any thread may call it, and use the result.
  session::Observer& of_attempt(int64_t number);

 private:
  struct OneAttempt : session::Observer {
    OneAttempt(AttemptsView& all, int64_t own_number) : view(all), number(own_number) {}
    void on_event(const Event& event, const agent::SessionState& state) override { view.show(number, event, state); }

    AttemptsView& view;
    int64_t number;
  };

  void show(int64_t attempt, const Event& event, const agent::SessionState& state);
  void warn_once(const std::string& text);

  bool quiet_;
  std::mutex mutex_;
  Screen screen_;
  std::map<int64_t, OneAttempt> attempts_;
  std::set<std::string> warnings_;
};

}  // namespace smith::cli
