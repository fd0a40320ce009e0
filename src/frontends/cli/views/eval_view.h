#pragma once

#include <mutex>

#include "base/progress.h"
#include "eval/pool.h"
#include "frontends/cli/terminal/screen.h"

namespace smith::cli {

/// Shows an evaluation on standard error: a line for each task, and below them the tally. On a terminal that is
/// redrawn; elsewhere it is a line now and then.
class EvalView : public eval::Watcher {
 public:
  EvalView() = default;
  EvalView(const EvalView&) = delete;
  ~EvalView() override { close(); }

  void finished(const eval::TaskResult& result, const eval::Tally& tally) override;
  void warn(std::string_view text) override;
  void tick(const eval::Tally& tally) override;

  /// For downloads during the evaluation. Any thread may use it.
  Progress progress();
  /// Takes the tally down.
  void close();

 private:
  void write_line(Ink ink, std::string_view text);
  void draw();

  std::mutex mutex_;
  Screen screen_;
  std::optional<eval::Tally> tally_;
  Clock::time_point told_at_ = Clock::now();
};

}  // namespace smith::cli
