#include "frontends/cli/terminal/progress.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "base/deadline.h"
#include "base/text.h"
#include "frontends/cli/terminal/output.h"
#include "frontends/cli/terminal/terminal.h"

namespace smith::cli {
namespace {

std::atomic<bool> is_progress_hidden = false;

class DownloadDisplay {
 public:
  DownloadDisplay() = default;
  DownloadDisplay(const DownloadDisplay&) = delete;
  ~DownloadDisplay() { erase_bar(); }

  void notice(std::string_view text) {
    if (is_progress_hidden && !text.starts_with("warning:")) return;
    const std::lock_guard lock(mutex_);
    const bool is_unfinished = text.ends_with('\r');
    if (is_unfinished && !live_) return;
    // The line may hold a bar, an unfinished line, or a note of what the run is waiting for.
    const std::string line = printable(text);
    const size_t columns = terminal_columns(STDERR_FILENO).value_or(80);
    write_to_stderr((live_ ? "\r\x1b[K" : "") +
                    (is_unfinished ? std::string(first_bytes(line, columns - 1)) : line + "\n"));
    bar_is_shown_ = is_unfinished;
  }

  void download(std::string_view name, uint64_t done, uint64_t total) {
    if (is_progress_hidden) return;
    const std::lock_guard lock(mutex_);
    Arrival& arrival = arrivals_[std::string(name)];
    if (done < arrival.done_at_start) arrival = {.done_at_start = done};
    const double share = total == 0 ? 1 : std::min(1.0, static_cast<double>(done) / static_cast<double>(total));
    const std::string amounts = fmt::format("{:3.0f}%  {} of {}", share * 100, format_bytes(done), format_bytes(total));
    if (!live_) {
      const int quarters = static_cast<int>(share * 4);
      if (quarters > std::exchange(arrival.quarters_shown, quarters)) notice(fmt::format("  {}  {}", name, amounts));
    } else if (done == total) {
      notice(fmt::format("  {}  {}", name, format_bytes(total)));
    } else if (seconds_since(drawn_) >= 0.1) {
      draw_bar(share, amounts + pace(arrival, done, total));
    }
    if (done == total) arrivals_.erase(std::string(name));
  }

 private:
  struct Arrival {
    Clock::time_point started = Clock::now();
    uint64_t done_at_start = UINT64_MAX;
    int quarters_shown = 0;
  };

  static std::string pace(const Arrival& arrival, uint64_t done, uint64_t total) {
    const double elapsed = seconds_since(arrival.started);
    if (elapsed < 1 || done == arrival.done_at_start) return {};
    const double rate = static_cast<double>(done - arrival.done_at_start) / elapsed;
    const auto left = static_cast<int64_t>(static_cast<double>(total - done) / rate);
    return fmt::format("  {}/s  {}:{:02} left", format_bytes(static_cast<uint64_t>(rate)), left / 60, left % 60);
  }

  void draw_bar(double share, const std::string& figures) {
    constexpr size_t kCells = 24;
    const auto filled = static_cast<size_t>(share * kCells);
    const std::string line = fmt::format("  [{:<{}}] {}", std::string(filled, '='), kCells, figures);
    // A line that wraps cannot be drawn over.
    const size_t columns = terminal_columns(STDERR_FILENO).value_or(80);
    write_to_stderr("\r" + line.substr(0, columns - 1) + "\x1b[K");
    drawn_ = Clock::now();
    bar_is_shown_ = true;
  }

  void erase_bar() {
    if (std::exchange(bar_is_shown_, false)) write_to_stderr("\r\x1b[K");
  }

  bool live_ = is_styled_terminal(STDERR_FILENO);
  bool bar_is_shown_ = false;
  Clock::time_point drawn_;
  std::map<std::string, Arrival> arrivals_;
  std::recursive_mutex mutex_;
};

}  // namespace

void hide_progress() { is_progress_hidden = true; }

Progress progress_on_stderr() {
  const auto display = std::make_shared<DownloadDisplay>();
  return {[display](std::string_view text) { display->notice(text); },
          [display](std::string_view name, uint64_t done, uint64_t total) { display->download(name, done, total); }};
}

}  // namespace smith::cli
