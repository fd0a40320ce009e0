#pragma once

#include <optional>
#include <string>

#include "frontends/cli/terminal/reply_painter.h"
#include "frontends/cli/terminal/screen.h"
#include "session/observer.h"

namespace smith::cli {

/// Shows a run on standard error as it happens.
class RunView : public session::Observer {
 public:
  void on_event(const Event& event, const agent::SessionState& state) override;
  void on_text(std::string_view text) override;

  /// Leaves the screen at the start of a line, even if the run's end could not be recorded.
  void close();

 private:
  void show(const event::RunResumed& resumed);
  void show(const event::ProblemPosed& posed);
  void show(const event::Warning& warning);
  void show(const event::RequestSent& sent);
  void show(const event::ReplyReceived& reply);
  void show(const event::SampleRejected& rejected);
  void show(const event::RequestFailed& failed);
  void show(const event::CodeStarted& started);
  void show(const event::ToolCalled& called);
  void show(const event::CodeFinished& finished);
  void show(const event::CodeCut& cut);
  void show(const event::CallFinished& finished);
  void show(const event::SwitchedToText& switched);
  void show(const event::StepFinished& finished);
  void show(const event::HistoryShrunk& shrunk);
  void show(const event::HistorySummarised& summarised);
  void show(const event::FreshStart& fresh);
  void show(const event::RunFinished& /*finished*/) { screen_.end_line(); }
  void show(const event::RunStarted& /*started*/) {}
  void show(const event::UserMessage& message);
  void show(const event::ToolReturned& /*returned*/) {}
  void show(const event::PatchSaved& /*saved*/) {}
  void show(const event::ApprovalAsked& /*asked*/) {}
  void show(const event::ApprovalAnswered& /*answered*/) {}
  void show(const event::TurnUndone& /*undone*/) {}
  void show(const event::StepUndone& /*undone*/) {}
  void show(const event::PatchApplied& /*applied*/) {}
  void show(const event::TreeChanged& /*changed*/) {}
  void show(const event::SettingsChanged& /*changed*/) {}
  void show(const event::CheckStarted& /*started*/) {}
  void show(const event::CheckFinished& /*finished*/) {}
  void show(const event::ResultChanged& /*changed*/) {}
  void show(const event::AttemptsStarted& /*started*/) {}
  void show(const event::AttemptChosen& /*chosen*/) {}

  /// Prints a step's heading, unless it has one already.
  void heading(int64_t step, const std::string& model);
  /// The first and last lines of `text`, each prefixed by `mark` and wrapped to the screen.
  void excerpt(TextStyle style, std::string_view mark, std::string_view text, size_t max_lines);
  void gauge(double used, double limit, const std::string& label);
  [[nodiscard]] std::string title() const;
  void show_budget();
  void show_rejection(const std::optional<Verdict>& verdict);

  Screen screen_;
  std::optional<ReplyPainter> reply_;
  const agent::SessionState* state_ = nullptr;  ///< While an event is being shown.
  std::string model_;
  int64_t headed_step_ = 0;
  int tool_calls_ = 0;            ///< Of the code that is running.
  bool has_shown_calls_ = false;  ///< This step's verdicts were shown with its native calls.
};

}  // namespace smith::cli
