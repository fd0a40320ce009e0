#pragma once

#include <optional>
#include <string>

#include "cli/reply_painter.h"
#include "cli/screen.h"
#include "contract/event.h"
#include "report/totals.h"
#include "run/run_task.h"

namespace smith::cli {

/// Shows a run on standard error as it happens.
class RunView : public EventSink {
 public:
  /// `spent` is the time that a resumed run has had.
  explicit RunView(Seconds spent = {}) : spent_(spent) {}

  Result<> record(const Event& event) override;
  void recall(const Event& event) override;
  void stream(std::string_view text) override;

  /// The verdict, what it took, and where the report is.
  void close(const run::FinishedRun& finished, bool say_how_to_apply);
  /// For a run that is not solved: the command that resumes it, with the run's --output and --apply.
  void say_how_to_go_on(const run::FinishedRun& finished, const fs::path& output, bool apply);

 private:
  void show(const event::RunStarted& started);
  void show(const event::RunResumed& resumed);
  void show(const event::ProblemPosed& posed);
  void show(const event::Warning& warning);
  void show(const event::RequestSent& sent);
  void show(const event::ReplyReceived& reply);
  void show(const event::RequestFailed& failed);
  void show(const event::CodeStarted& started);
  void show(const event::ToolCalled& called);
  void show(const event::CodeFinished& finished);
  void show(const event::CodeCut& cut);
  void show(const event::StepFinished& finished);
  void show(const event::HistoryShrunk& shrunk);
  void show(const event::FreshAttempt& fresh);
  void show(const event::RunFinished& /*finished*/) { screen_.end_line(); }
  void show(const auto& /*other*/) {}

  /// Unless that step has one already.
  void heading(int64_t step, const std::string& model);
  void line(Ink ink, std::string_view text);
  /// The first and last lines of `text`, each behind `mark` and wrapped to the screen.
  void excerpt(Ink ink, std::string_view mark, std::string_view text, size_t max_lines);
  void gauge(double used, double limit, const std::string& label);
  void show_budget();

  Screen screen_;
  std::optional<ReplyPainter> reply_;
  report::Totals totals_;
  std::string title_;
  Limits limits_;
  Clock::time_point start_;
  std::string model_;
  Seconds spent_;
  int64_t step_ = 0;
  int64_t headed_step_ = 0;
  int tool_calls_ = 0;  ///< In this step.
};

}  // namespace smith::cli
