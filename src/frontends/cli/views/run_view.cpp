#include "frontends/cli/views/run_view.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.h"

namespace smith::cli {
namespace {

constexpr size_t kStatementLines = 10;
constexpr size_t kOutputLines = 14;
constexpr size_t kLineBytes = 300;
constexpr int kToolCallsShown = 6;

std::string repeated(std::string_view text, size_t times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

std::string shortened(std::string_view text, size_t max_bytes) {
  return text.size() <= max_bytes ? std::string(text) : fmt::format("{}...", first_bytes(text, max_bytes - 3));
}

/// Removes and gives as much of `text` as fits in a row, broken at a space where there is one near.
std::string_view take_row(std::string_view& text, size_t room) {
  std::string_view row = first_bytes(text, room);
  const size_t space = row.rfind(' ');
  if (row.size() < text.size() && space != std::string_view::npos && space > room / 2) row = row.substr(0, space + 1);
  text.remove_prefix(row.size());
  return row;
}

/// `read_file("a.py", 10)`, with long arguments cut.
std::string call_summary(const event::ToolCalled& called) {
  constexpr size_t kArgumentBytes = 48;
  std::vector<std::string> arguments;
  for (const Json& value : parse_json(called.arguments).value_or(Json()))
    arguments.push_back(shortened(to_text(value), kArgumentBytes));
  return fmt::format("{}({})", called.name, join(arguments, ", "));
}

/// Whether every line of `code` is in `shown`, in order. The two may differ, because a reply's blocks are joined
/// and re-indented before they run.
bool was_shown(std::string_view code, std::string_view shown) {
  const std::vector<std::string_view> seen = split_lines(shown);
  auto next = seen.begin();
  for (const std::string_view line : split_lines(code)) {
    if (trim(line).empty()) continue;
    next = std::find_if(next, seen.end(), [&](std::string_view each) { return trim(each) == trim(line); });
    if (next == seen.end()) return false;
    ++next;
  }
  return true;
}

}  // namespace

void RunView::on_event(const Event& event, const agent::SessionState& state) {
  state_ = &state;
  std::visit([this](const auto& each) { show(each); }, event);
  screen_.flush();
}

void RunView::on_text(std::string_view text) {
  reply_->paint(text);
  screen_.flush();
}

void RunView::close() {
  screen_.end_line();
  screen_.flush();
}

void RunView::excerpt(TextStyle style, std::string_view mark, std::string_view text, size_t max_lines) {
  const std::string safe = printable(trim_end(text));
  const std::vector<std::string_view> lines = split_lines(safe);
  const size_t room = screen_.styled() ? screen_.width() - columns_of(mark) - 1 : kLineBytes;
  for (size_t at = 0; at < lines.size(); ++at) {
    if (lines.size() > max_lines + 1 && at == max_lines / 2) {
      screen_.line(TextStyle::faint, fmt::format("{}... {} more lines", mark, lines.size() - max_lines));
      at += lines.size() - max_lines;
    }
    const std::string kept = shortened(lines[at], kLineBytes);
    std::string_view rest = kept;
    screen_.line(style, fmt::format("{}{}", mark, take_row(rest, room)));
    while (!rest.empty()) screen_.line(style, fmt::format("{:{}}{}", "", columns_of(mark), take_row(rest, room)));
  }
}

std::string RunView::title() const {
  const event::RunStarted& started = state_->started;
  return started.benchmark == "goal" ? "Goal" : fmt::format("Task {} ({})", started.task_id, started.benchmark);
}

void RunView::show(const event::RunResumed& /*resumed*/) {
  if (state_->steps.empty() || state_->started.is_conversation) return;
  screen_.line(TextStyle::bold, fmt::format("{}, resumed", title()));
  show_budget();
}

void RunView::show(const event::ProblemPosed& posed) {
  if (state_->started.is_conversation) return;
  screen_.line(TextStyle::bold, title());
  excerpt(TextStyle::plain, "  ", posed.statement, kStatementLines);
}

void RunView::show(const event::UserMessage& message) {
  screen_.end_line();
  excerpt(TextStyle::bold, "> ", message.text, kStatementLines);
}

void RunView::show(const event::Warning& warning) { screen_.line(TextStyle::notice, "warning: " + warning.text); }

void RunView::heading(int64_t step, const std::string& model) {
  if (std::exchange(headed_step_, step) == step) return;
  const std::string_view rule = screen_.sign("─", "-");
  screen_.write(TextStyle::faint, "\n" + repeated(rule, 2));
  screen_.write(TextStyle::bold, fmt::format(" Step {} ", step));
  screen_.write(TextStyle::faint, fmt::format("of {} ", state_->started.limits.steps - state_->other_steps));
  if (model != model_) screen_.write(TextStyle::faint, fmt::format("{} {} ", repeated(rule, 2), model));
  screen_.write(TextStyle::faint, repeated(rule, screen_.width() - std::min(screen_.column() + 1, screen_.width())));
  screen_.end_line();
  model_ = model;
}

void RunView::show(const event::RequestSent& sent) {
  heading(sent.step, sent.model);
  if (sent.model != model_) screen_.line(TextStyle::notice, "  Switching to " + sent.model);
  model_ = sent.model;
  if (sent.for_summary) screen_.line(TextStyle::faint, "  The model is asked to summarise its old steps");
  reply_.emplace(screen_);
  screen_.show_waiting("  thinking...");
}

void RunView::show(const event::ReplyReceived& reply) {
  reply_->finish();
  if (!reply.reasoning.empty())
    screen_.line(TextStyle::faint,
                 fmt::format("  (after {} of reasoning)", counted(std::ssize(reply.reasoning), "byte")));
}

void RunView::show(const event::SampleRejected& rejected) {
  const std::string_view why = rejected.verdict.feedback;
  excerpt(TextStyle::bad, screen_.sign("  ✗ ", "  x "),
          fmt::format("{} Drawing another sample.", why.substr(0, why.find('\n'))), 1);
}

void RunView::show(const event::RequestFailed& failed) {
  reply_->finish();
  if (failed.advice == Advice::retry)
    excerpt(TextStyle::notice, "  ",
            fmt::format("{} (retry in {:.1f} s)", shortened(failed.error, kLineBytes - 40), failed.wait_seconds), 4);
  if (failed.advice == Advice::shrink) excerpt(TextStyle::notice, "  ", failed.error, 4);
}

void RunView::show(const event::CodeStarted& started) {
  tool_calls_ = 0;
  heading(started.step, model_);
  if (!reply_ || !was_shown(printable(started.code), reply_->code())) {
    const size_t calls = state_->action ? state_->action->calls.size() : 0;
    if (!reply_ || calls == 0) screen_.line(TextStyle::faint, reply_ ? "  runs as" : "  from the journal");
    if (calls > 1)
      screen_.line(TextStyle::faint, fmt::format("  call {} of {}", state_->steps.back().runs.size(), calls));
    ReplyPainter code(screen_, true);
    code.paint(started.code);
    code.finish();
  }
  screen_.show_waiting("  running...");
}

void RunView::show(const event::ToolCalled& called) {
  if (++tool_calls_ > kToolCallsShown) return;
  excerpt(TextStyle::number, screen_.sign("  → ", "  -> "), call_summary(called), 2);
  screen_.show_waiting("  running...");
}

void RunView::show(const event::CodeFinished& finished) {
  if (tool_calls_ > kToolCallsShown)
    screen_.line(TextStyle::faint, "  and " + counted(tool_calls_ - kToolCallsShown, "more call"));
  const TextStyle style = finished.end == StepEnd::completed ? TextStyle::faint : TextStyle::bad;
  excerpt(style, screen_.sign("  ‹ ", "  < "), state_->steps.back().runs.back().output(), kOutputLines);
  screen_.show_waiting("  checking...");
}

void RunView::show(const event::CodeCut& cut) {
  excerpt(TextStyle::faint, screen_.sign("  ‹ ", "  < "), cut.output, kOutputLines);
}

void RunView::show_rejection(const std::optional<Verdict>& verdict) {
  if (verdict && !verdict->ends_task())
    excerpt(TextStyle::bad, screen_.sign("  ✗ ", "  x "), verdict->feedback, kOutputLines);
}

void RunView::show(const event::CallFinished& finished) {
  heading(finished.step, model_);
  if (!state_->steps.back().runs.back().code) excerpt(TextStyle::notice, "  ! ", finished.result, 4);
  show_rejection(finished.verdict);
  has_shown_calls_ = true;
}

void RunView::show(const event::SwitchedToText& /*switched*/) {
  screen_.line(TextStyle::notice, "  Going on with fenced blocks in place of native calls");
}

void RunView::show(const event::StepFinished& finished) {
  heading(finished.step, model_);
  if (!std::exchange(has_shown_calls_, false)) show_rejection(finished.verdict);
  for (const std::string& note : finished.notes) excerpt(TextStyle::notice, "  ! ", note, 4);
  if (!finished.verdict || !finished.verdict->ends_task()) show_budget();
}

void RunView::show(const event::HistoryShrunk& shrunk) {
  screen_.line(TextStyle::faint, fmt::format("  History shortened from {} to {} bytes",
                                             with_commas(shrunk.bytes_before), with_commas(shrunk.bytes_after)));
}

void RunView::show(const event::HistorySummarised& summarised) {
  reply_->finish();
  screen_.line(TextStyle::faint, summarised.summary.empty()
                                     ? "  That is no summary, so old steps are shortened instead"
                                     : "  This summary replaces " + counted(summarised.replaced_steps, "step"));
}

void RunView::show(const event::FreshStart& fresh) {
  screen_.write(TextStyle::plain, "\n");
  screen_.line(TextStyle::notice, fmt::format("{}Starting afresh: {}", screen_.sign("↻ ", ""), fresh.reason));
}

void RunView::gauge(double used, double limit, const std::string& label) {
  constexpr size_t kCells = 6;
  screen_.write(TextStyle::plain, screen_.column() + kCells + label.size() + 4 > screen_.width() ? "\n  " : "  ");
  if (screen_.styled()) {
    const double share = limit > 0 ? std::min(used / limit, 1.0) : 0;
    const auto full = static_cast<size_t>(std::lround(share * kCells));
    screen_.write(share > 0.8 ? TextStyle::notice : TextStyle::number, repeated("━", full));
    screen_.write(TextStyle::faint, repeated("─", kCells - full) + " ");
  }
  screen_.write(TextStyle::faint, label);
}

void RunView::show_budget() {
  const Limits& limits = state_->started.limits;
  const Usage used = state_->totals.usage();
  const auto tokens = [&](int64_t spent, int64_t limit, std::string_view name) {
    gauge(static_cast<double>(spent), static_cast<double>(limit),
          fmt::format("{}{}/{} {}", used.estimated ? "~" : "", with_commas(spent), with_commas(limit), name));
  };
  tokens(used.input_tokens, limits.input_tokens, "in");
  tokens(used.output_tokens, limits.output_tokens, "out");
  const double seconds = state_->seconds;
  gauge(seconds, limits.seconds, fmt::format("{:.1f}/{} s", seconds, limits.seconds));
  const double cost = used.cost_usd.value_or(0);
  if (limits.cost_usd) gauge(cost, *limits.cost_usd, fmt::format("${:.4f}/{}", cost, *limits.cost_usd));
  screen_.end_line();
}

}  // namespace smith::cli
