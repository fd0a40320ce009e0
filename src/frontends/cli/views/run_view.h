#pragma once

#include <optional>
#include <string>

#include "frontends/cli/terminal/reply_painter.h"
#include "frontends/cli/terminal/screen.h"
#include "protocol/event.h"
#include "report/totals.h"

namespace smith::cli {

/// Shows a run on standard error as it happens.
class RunView : public EventSink {
 public:
  /// `spent` is the time that a resumed run has had.
  explicit RunView(Seconds spent = {}) : spent_(spent) {}

  Result<> record(const Event& event) override;
  void recall(const Event& event) override;
  void stream(std::string_view text) override;

  /// Leaves the screen at the start of a line, even if the run's end could not be recorded.
  void close();

  // Of the whole run so far, with what was recalled.
  [[nodiscard]] Usage usage() const { return totals_.usage(); }
  [[nodiscard]] int64_t steps() const { return step_; }
  [[nodiscard]] const Limits& limits() const { return limits_; }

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
