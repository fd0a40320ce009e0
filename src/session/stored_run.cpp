#include "session/stored_run.h"

#include "base/private_files.h"
#include "journal/signature.h"
#include "report/attempts.h"
#include "report/saved_run.h"

namespace smith::session {
namespace {

constexpr size_t kMaxPastPatchBytes = 512 << 20;

bool has_only_own_attempts(const fs::path& folder, int64_t count) {
  for (int64_t number = 1; number <= count; ++number) {
    const Result<StoredRun> attempt = StoredRun::read(folder / report::kAttemptsFolder / std::to_string(number));
    if (attempt && !attempt->is_own) return false;
  }
  return true;
}

}  // namespace

Result<StoredRun> StoredRun::read(const fs::path& folder) {
  const fs::path path = folder / journal::kFileName;
  std::error_code absent;
  std::vector<journal::Entry> entries;
  SMITH_TRY(check_run_files(folder));
  journal::JournalSignature signature(folder);
  const auto on_line = [&](const Json& line) { signature.read(line); };
  if (fs::exists(path, absent) || absent) entries = SMITH_TRY(journal::read(path, journal::kMaxBytes, on_line));
  if (!entries.empty()) {
    StoredRun run{folder, report::state_of_entries(entries, true), signature.is_own()};
    // Going on with it would put an attempt's events under the run's signature.
    if (run.is_own && run.state.goes_on_in_attempts() && !run.state.ending().outcome.solved() &&
        !journal::is_kept_run(folder))
      run.is_own = has_only_own_attempts(folder, run.state.started.attempt_count);
    return run;
  }
  return fail(Cause::input,
              "no run has begun in {}: its {} is missing or empty. If one was stopped that early, it spent nothing; "
              "give its `smith run` command again",
              folder.string(), journal::kFileName);
}

Result<std::string> read_saved_patch(const fs::path& folder, const std::string& file) {
  if (file.empty()) return std::string();
  if (fs::path(file).parent_path() != "patches")
    return fail(Cause::input, "the journal names a patch outside the run's folder: {}", file);
  return read_file(folder / file, kMaxPastPatchBytes).context("the run's saved patch");
}

std::vector<const agent::CodeRun*> finished_code(const agent::SessionState& state) {
  std::vector<const agent::CodeRun*> runs;
  for (const agent::Step& step : state.steps) {
    for (const agent::CodeRun& run : step.runs)
      if (run.finished && run.code && !run.is_undone) runs.push_back(&run);
  }
  return runs;
}

bool is_over(const agent::SessionState& state, const Limits& limits, const Json& settings) {
  const StopReason reason = state.ending().outcome.stop_reason;
  if (reason == StopReason::solved) return true;
  if (reason == StopReason::interrupted || is_failure(reason)) return false;
  const bool same_settings = settings.is_null() || settings == state.started.settings;
  return same_settings && schema::write(limits) == schema::write(state.started.limits);
}

Result<> check_limits(const agent::SessionState& state, const Limits& limits) {
  const auto check = [](std::string_view flag, auto now, auto before, auto spent) -> Result<> {
    if (now >= before || now >= spent) return {};
    return fail(Cause::input, "{} is for the whole run, which has already spent {}", flag, spent);
  };
  const Limits& before = state.started.limits;
  const Usage usage = state.totals.usage();
  SMITH_TRY(check("--max-steps", limits.steps, before.steps, state.other_steps + state.next_step - 1));
  SMITH_TRY(check("--max-input-tokens", limits.input_tokens, before.input_tokens, usage.input_tokens));
  SMITH_TRY(check("--max-output-tokens", limits.output_tokens, before.output_tokens, usage.output_tokens));
  SMITH_TRY(check("--max-seconds", limits.seconds, before.seconds, state.seconds));
  if (!limits.cost_usd) return {};
  if (!usage.cost_usd && usage.input_tokens + usage.output_tokens > 0)
    return fail(Cause::input, "--max-cost cannot be kept, because the run's earlier requests have no known price");
  return check("--max-cost", *limits.cost_usd, before.cost_usd.value_or(*limits.cost_usd + 1),
               usage.cost_usd.value_or(0));
}

Result<> check_run_files(const fs::path& folder) {
  // The files in these two may themselves be links.
  for (const char* name : {"originals", "replaced"}) {
    if (std::error_code ignored; !fs::is_directory(fs::symlink_status(folder / name, ignored)))
      SMITH_TRY(check_plain_files(folder, {name}));
  }
  return check_plain_files(folder,
                           {journal::kFileName, "patches", "bases", "images", "results", report::kAttemptsFolder});
}

}  // namespace smith::session
