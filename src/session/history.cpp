#include "session/history.h"

#include <utility>

#include "base/private_files.h"
#include "base/text.h"
#include "journal/signature.h"
#include "report/totals.h"

namespace smith::session {
namespace {

constexpr size_t kMaxPastPatchBytes = 512 << 20;

class HistoryBuilder {
 public:
  explicit HistoryBuilder(History& history) : history_(history) {}

  void add(const event::RunStarted& started) { history_.started = started; }
  void add(const event::RunResumed& resumed) {
    history_.finished.reset();
    history_.started.limits = resumed.limits;
    if (!resumed.sandbox.empty()) history_.started.sandbox = resumed.sandbox;
    if (!resumed.settings.is_null()) history_.started.settings = resumed.settings;
    if (const Json& task = member(resumed.settings, "task"); task.is_object()) history_.started.task = task;
  }
  void add(const event::ProblemPosed& posed) { history_.posed = posed; }
  void add(const event::RunFinished& finished) { history_.finished = finished; }
  void add(const event::FreshAttempt& fresh) { history_.attempt = fresh.attempt; }
  void add(const event::CodeStarted& started) {
    keep_longest_try();
    step_ = {started.step, history_.attempt, started.code};
  }
  void add(const event::ToolCalled& called) { step_.calls.push_back({called}); }
  void add(const event::ToolReturned& returned) {
    if (!step_.calls.empty()) step_.calls.back().reply = ToolReply{returned.text, returned.is_error};
  }
  void add(const event::PatchSaved& saved) {
    history_.patch_file = saved.file;
    ++history_.patches;
  }
  void add(const event::CodeFinished& ran) { step_.execution = ran.execution(); }
  void add(const event::StepFinished& finished) {
    history_.last_step = finished.step;
    history_.unfinished_calls.clear();
    step_.verdict = finished.verdict;
    step_.patch_file = history_.patch_file;
    if (!step_.code.empty()) history_.steps.push_back(std::move(step_));
    step_ = {};
  }
  void add(const auto& /*other*/) {}

  /// A step may have been begun by several processes.
  void keep_longest_try() {
    if (step_.calls.size() >= history_.unfinished_calls.size()) history_.unfinished_calls = std::move(step_.calls);
  }

 private:
  History& history_;
  PastStep step_;
};

}  // namespace

History History::of(fs::path folder, const std::vector<journal::Entry>& entries) {
  History history{.folder = std::move(folder), .seconds = entries.back().clock};
  HistoryBuilder builder(history);
  report::Totals totals;
  for (const journal::Entry& entry : entries) {
    std::visit([&](const auto& each) { builder.add(each); }, entry.event);
    totals.add(entry.event);
    if (!std::holds_alternative<event::ToolCalled>(entry.event) &&
        !std::holds_alternative<event::ToolReturned>(entry.event))
      history.events.push_back(entry.event);
  }
  builder.keep_longest_try();
  history.usage = totals.usage();
  return history;
}

Result<History> History::read(const fs::path& folder) {
  const fs::path path = folder / journal::kFileName;
  std::error_code absent;
  std::vector<journal::Entry> entries;
  SMITH_TRY(check_run_files(folder));
  journal::JournalSignature signature(folder);
  const auto on_line = [&](const Json& line) { signature.read(line); };
  if (fs::exists(path, absent) || absent) entries = SMITH_TRY(journal::read(path, journal::kMaxBytes, on_line));
  if (!entries.empty()) {
    History history = of(folder, entries);
    history.is_own = signature.is_own();
    return history;
  }
  return fail(Cause::input,
              "no run has begun in {}: its {} is missing or empty. If one was stopped that early, it spent nothing; "
              "give its `smith run` command again",
              folder.string(), journal::kFileName);
}

Result<std::string> History::patch(const std::string& file) const {
  if (file.empty()) return std::string();
  if (fs::path(file).parent_path() != "patches")
    return fail(Cause::input, "the journal names a patch outside the run's folder: {}", file);
  return read_file(folder / file, kMaxPastPatchBytes).context("the run's saved patch");
}

bool History::is_over(const Limits& limits, const Json& settings) const {
  if (!finished) return false;
  const StopReason reason = finished->outcome.stop_reason;
  if (reason == StopReason::solved) return true;
  if (reason == StopReason::interrupted || is_failure(reason)) return false;
  const bool same_settings = settings.is_null() || settings == started.settings;
  return same_settings && schema::write(limits) == schema::write(started.limits);
}

Result<> History::check_limits(const Limits& limits) const {
  const auto check = [](std::string_view flag, auto now, auto before, auto spent) -> Result<> {
    if (now >= before || now >= spent) return {};
    return fail(Cause::input, "{} is for the whole run, which has already spent {}", flag, spent);
  };
  const Limits& before = started.limits;
  SMITH_TRY(check("--max-steps", limits.steps, before.steps, last_step));
  SMITH_TRY(check("--max-input-tokens", limits.input_tokens, before.input_tokens, usage.input_tokens));
  SMITH_TRY(check("--max-output-tokens", limits.output_tokens, before.output_tokens, usage.output_tokens));
  SMITH_TRY(check("--max-seconds", limits.seconds, before.seconds, seconds));
  if (!limits.cost_usd) return {};
  if (!usage.cost_usd && usage.input_tokens + usage.output_tokens > 0)
    return fail(Cause::input, "--max-cost cannot be kept, because the run's earlier requests have no known price");
  return check("--max-cost", *limits.cost_usd, before.cost_usd.value_or(*limits.cost_usd + 1),
               usage.cost_usd.value_or(0));
}

Result<> check_run_files(const fs::path& folder) {
  // The originals of an applied patch may themselves be links.
  if (std::error_code ignored; !fs::is_directory(fs::symlink_status(folder / "originals", ignored)))
    SMITH_TRY(check_plain_files(folder, {"originals"}));
  return check_plain_files(folder, {journal::kFileName, "patches"});
}

}  // namespace smith::session
