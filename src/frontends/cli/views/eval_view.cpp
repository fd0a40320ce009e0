#include "frontends/cli/views/eval_view.h"

#include "base/text.h"
#include "report/figures.h"

namespace smith::cli {
namespace {

constexpr double kSecondsBetweenTallies = 30;

std::string short_count(int64_t count) {
  const auto value = static_cast<double>(count);
  if (count < 1'000) return std::to_string(count);
  return count < 1'000'000 ? fmt::format("{:.1f}k", value / 1e3) : fmt::format("{:.2f}M", value / 1e6);
}

/// The most useful figures come first, since a narrow terminal cuts the line.
std::string tally_text(const eval::Tally& tally) {
  std::string text = fmt::format("{}/{} done, {} passed", tally.done(), tally.total, tally.passed);
  if (tally.errors > 0) text += fmt::format(", {} in error", tally.errors);
  if (tally.skipped > 0) text += fmt::format(", {} skipped", tally.skipped);
  if (tally.seconds_left) text += fmt::format(" | {} left", report::duration_text(*tally.seconds_left));
  if (tally.cost_usd > 0) text += " | " + report::dollars(tally.cost_usd);
  text += fmt::format(" | {} in, {} out", short_count(tally.input_tokens), short_count(tally.output_tokens));
  text += fmt::format(" | {} running", tally.in_flight - tally.queued);
  if (tally.queued > 0) text += fmt::format(", {} queued", tally.queued);
  return text;
}

std::string why_not_passed(const eval::TaskResult& result) {
  if (!result.graded()) return replace_all(result.reason, "\n", " ");
  if (result.status == eval::Status::passed || !result.stop_reason) return "";
  if (result.stop_reason == StopReason::solved) return "called solved, but a hidden test fails";
  return fmt::format("stopped: {}", schema::name_of(*result.stop_reason));
}

}  // namespace

void EvalView::finished(const eval::TaskResult& result, const eval::Tally& tally) {
  const std::scoped_lock lock(mutex_);
  const std::string total = std::to_string(tally.total);
  screen_.write(TextStyle::faint, fmt::format("{:>{}}/{} ", tally.done(), total.size(), total));
  const TextStyle style = result.status == eval::Status::passed ? TextStyle::good
                          : result.graded()                     ? TextStyle::bad
                                                                : TextStyle::notice;
  screen_.write(style, fmt::format("{:<6} ", schema::name_of(result.status)));
  screen_.write(TextStyle::plain, fmt::format("task {:<4}", replace_all(result.label(samples_), "\n", " ")));
  screen_.write(
      TextStyle::faint,
      fmt::format(" {}, {} in, {} out, {}", counted(result.steps, "step"), short_count(result.spent.input_tokens),
                  short_count(result.spent.output_tokens), report::duration_text(result.spent.seconds)));
  if (const std::string why = why_not_passed(result); !why.empty())
    screen_.write(TextStyle::plain, fmt::format("  {}", first_bytes(why, 300)));
  if (!result.tampering.empty()) screen_.write(TextStyle::notice, "  tampers with the tests");
  if (result.needs_network && result.graded()) screen_.write(TextStyle::notice, "  its tests need the network");
  screen_.end_line();
  tally_ = tally;
  draw();
}

void EvalView::warn(std::string_view text) { write_line(TextStyle::notice, fmt::format("Warning: {}", text)); }

void EvalView::tick(const eval::Tally& tally) {
  const std::scoped_lock lock(mutex_);
  if (!tally_) {
    const std::string before = tally.done() > 0 ? fmt::format(", of which {} are done already", tally.done()) : "";
    screen_.write(TextStyle::bold,
                  fmt::format("{}{}\n", counted(tally.total, samples_ > 1 ? "sample" : "task"), before));
  } else if (!screen_.styled() && seconds_since(told_at_) >= kSecondsBetweenTallies) {
    screen_.write(TextStyle::plain, tally_text(tally) + "\n");
    told_at_ = Clock::now();
  }
  tally_ = tally;
  draw();
}

Progress EvalView::progress() {
  return {[this](std::string_view text) { write_line(TextStyle::faint, text); },
          [this](std::string_view name, uint64_t done, uint64_t total) {
            if (done == total) write_line(TextStyle::faint, fmt::format("  {}  {}", name, format_bytes(total)));
          }};
}

void EvalView::close() {
  const std::scoped_lock lock(mutex_);
  tally_.reset();
  screen_.end_line();
  screen_.flush();
}

void EvalView::write_line(TextStyle style, std::string_view text) {
  const std::scoped_lock lock(mutex_);
  screen_.write(style, text);
  screen_.end_line();
  draw();
}

void EvalView::draw() {
  if (tally_) screen_.show_waiting(tally_text(*tally_));
  screen_.flush();
}

}  // namespace smith::cli
