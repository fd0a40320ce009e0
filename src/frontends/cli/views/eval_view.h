#pragma once

#include <mutex>

#include "base/progress.h"
#include "eval/pool.h"
#include "frontends/cli/terminal/screen.h"

namespace smith::cli {

/// Shows an evaluation on standard error: a line for each task, and below them the totals. On a terminal the totals
/// are redrawn in place. Elsewhere they are printed now and then.
class EvalView : public eval::Watcher {
 public:
  /// `samples` is how many each task gets.
  explicit EvalView(int64_t samples) : samples_(samples) {}

  EvalView() = default;
  EvalView(const EvalView&) = delete;
  ~EvalView() override { close(); }

  void finished(const eval::TaskResult& result, const eval::Tally& tally) override;
  void warn(std::string_view text) override;
  void tick(const eval::Tally& tally) override;

  /// For downloads during the evaluation. Any thread may use it.
  Progress progress();
  /// Erases the line of totals.
  void close();

 private:
  void write_line(TextStyle style, std::string_view text);
  void draw();

  int64_t samples_;
  std::mutex mutex_;
  Screen screen_;
  std::optional<eval::Tally> tally_;
  Clock::time_point told_at_ = Clock::now();
};

}  // namespace smith::cli
