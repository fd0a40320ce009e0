#include "frontends/runs/run_list.h"

#include <fcntl.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "base/environment.h"
#include "base/fd.h"
#include "base/private_files.h"
#include "base/text.h"
#include "base/text_file.h"
#include "fetch/digest.h"
#include "journal/journal.h"
#include "journal/signature.h"
#include "report/figures.h"
#include "report/saved_run.h"
#include "rpc/line_reader.h"
#include "workspace/view/project.h"

namespace smith::frontends {
namespace {

constexpr size_t kMaxFirstLineBytes = 64 << 20;

/// It holds a link to each run that lies outside the state folder.
fs::path run_links_folder() { return state_folder() / "run-links"; }

/// Every folder that has a journal, with only the members `folder` and `changed_at`, newest first.
std::vector<ListedRun> run_folders() {
  std::vector<ListedRun> found;
  for (const fs::path& parent : {state_folder() / "runs", run_links_folder()}) {
    std::error_code error;
    for (fs::directory_iterator entry(parent, error), end; entry != end; entry.increment(error)) {
      std::error_code absent;
      const fs::path folder = entry->is_symlink(absent) ? fs::canonical(*entry, absent) : entry->path();
      const fs::path journal = folder / journal::kFileName;
      if (absent || !fs::is_regular_file(journal, absent)) continue;
      const auto written = std::chrono::file_clock::to_sys(fs::last_write_time(journal, absent));
      found.push_back({.folder = folder, .changed_at = written});
    }
  }
  std::ranges::sort(found, std::greater(), [](const ListedRun& run) { return std::tie(run.changed_at, run.folder); });
  const auto repeated = std::ranges::unique(found, {}, &ListedRun::folder);
  found.erase(repeated.begin(), repeated.end());
  return found;
}

Result<std::string> first_journal_line(const fs::path& journal) {
  const Fd file(::open(journal.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!file) return fail_errno("cannot read {}", journal.string());
  rpc::LineReader lines(kMaxFirstLineBytes);
  std::optional<Result<std::string>> line;
  for (size_t count = 1; !line && count > 0; line = lines.next()) count = SMITH_TRY(lines.fill(file.get(), {}));
  if (line && *line && (*line)->starts_with("{\"")) return **line;
  // It may have been compressed, or saved in another encoding.
  const std::string text = SMITH_TRY(read_text_file(journal, journal::kMaxBytes));
  return std::string(trim(text).substr(0, trim(text).find('\n')));
}

/// Tells whether a run belongs to the project that a folder is in.
class ProjectFilter {
 public:
  explicit ProjectFilter(const fs::path& folder) : work_tree_(workspace::enclosing_work_tree(folder)) {
    std::error_code ignored;
    // A journal holds paths as valid UTF-8.
    top_ = valid_utf8((work_tree_ ? *work_tree_ : fs::canonical(folder, ignored)).string());
  }

  /// Most runs are of other projects, and parsing their first lines would take most of the time.
  [[nodiscard]] bool rules_out(std::string_view first_line) const {
    const std::string name = top_.filename();
    const auto is_never_escaped = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    return work_tree_ && std::ranges::all_of(name, is_never_escaped) && !contains(first_line, "/" + name);
  }

  bool accepts(const fs::path& project, const fs::path& started_in) {
    if (project.empty()) return false;
    if (project == top_) return true;
    if (!work_tree_) return started_in == top_ || (project != started_in && is_within(top_, project));
    if (!is_within(project, top_)) return false;
    // A work tree inside this one is another project.
    const auto [known, is_new] = inner_folders_.try_emplace(project);
    if (is_new) known->second = workspace::enclosing_work_tree(project).value_or(*work_tree_) == work_tree_;
    return known->second;
  }

 private:
  std::optional<fs::path> work_tree_;
  fs::path top_;
  std::map<fs::path, bool> inner_folders_;
};

/// Most journals end with the end of a turn. Only the others need all their events applied.
Result<event::RunFinished> ending_in(const fs::path& journal, std::string_view last_line) {
  const Json last = parse_json(last_line).value_or(Json());
  if (string_member(last, "type") == event::RunFinished::kName) {
    event::RunFinished finished = SMITH_TRY(schema::read<event::RunFinished>(last));
    if (finished.standing) finished.outcome = *finished.standing;
    return finished;
  }
  const agent::SessionState state = SMITH_TRY(report::state_of_journal(journal, false));
  return state.ending();
}

/// Null if there is no such event.
template <class Lines>
Json first_of_type(const Lines& lines, std::string_view type) {
  for (const std::string_view line : lines) {
    if (!contains(line, type)) continue;
    if (Json event = parse_json(line).value_or(Json()); string_member(event, "type") == type) return event;
  }
  return {};
}

/// Fills in the verdict, and the goal if the task has none. Gives false for a conversation that has no message.
bool describe_run(const Json& started, ListedRun& run) {
  const fs::path journal = run.folder / journal::kFileName;
  const std::string text = read_text_file(journal, journal::kMaxBytes).value_or("");
  const std::vector<std::string_view> lines = split_lines(trim(text));
  if (run.is_conversation) {
    const Json message = first_of_type(lines, event::UserMessage::kName);
    if (message.is_null()) return false;
    run.goal = string_member(message, "text");
  } else if (run.goal.empty()) {
    run.goal = string_member(started, "task_id");
  }
  const Result<event::RunFinished> ending = ending_in(journal, lines.empty() ? "" : lines.back());
  run.verdict = ending ? string_member(ending->details, "unfinished") : "unreadable";
  if (run.verdict.empty()) {
    const Outcome& outcome = ending->standing ? *ending->standing : ending->outcome;
    run.verdict = report::short_verdict(outcome);
    run.stop_reason = outcome.stop_reason;
    // Changes that have reached the tree are no longer a conversation's result.
    if (run.verdict == "answered" && member(member(ending->details, "repository"), "files").empty()) {
      const Json applied = first_of_type(lines | std::views::reverse, event::PatchApplied::kName);
      if (!applied.is_null() && member(applied, "is_reversal") != true) run.verdict = "applied";
    }
  }
  return true;
}

}  // namespace

RunList list_runs(const RunQuery& query) {
  std::optional<ProjectFilter> filter;
  if (query.project) filter.emplace(*query.project);
  RunList list;
  size_t skipped = 0;
  for (ListedRun& run : run_folders()) {
    const std::string first_line = first_journal_line(run.folder / journal::kFileName).value_or("");
    if (filter && filter->rules_out(first_line)) continue;
    const Json started = parse_json(first_line).value_or(Json());
    if (string_member(started, "type") != event::RunStarted::kName) continue;
    const std::string repository = string_member(member(started, "task"), "repository");
    const std::string cwd = string_member(started, "cwd");
    run.project = repository.empty() ? cwd : repository;
    for (const char* key : {"goal", "task_definition", "problem_statement"})
      if (run.goal.empty()) run.goal = string_member(member(started, "task"), key);
    run.is_conversation = run.goal.empty() && member(started, "benchmark") == "goal";
    if (query.only_conversations && !run.is_conversation) continue;
    const bool is_wanted =
        !filter || filter->accepts(run.project, cwd) || (query.includes_started_there && filter->accepts(cwd, cwd));
    if (!is_wanted || !describe_run(started, run)) continue;
    if (skipped++ < query.skip) continue;
    list.has_more = list.runs.size() == query.limit;
    if (list.has_more) break;
    run.name = name_of_run(run.folder);
    list.runs.push_back(std::move(run));
  }
  return list;
}

Result<> remember_run(const fs::path& folder) {
  if (journal::is_kept_run(folder)) return {};
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(folder, error), error);
  SMITH_TRY(make_private_folders(run_links_folder()));
  if (!error) fs::create_directory_symlink(real, run_links_folder() / fetch::sha256_of_text(real.string()), error);
  if (!error || error == std::errc::file_exists) return {};
  return fail(Cause::system, "cannot add {} to the list of runs: {}", folder.string(), error.message());
}

std::string name_of_run(const fs::path& folder) {
  std::error_code ignored;
  const fs::path real = fs::weakly_canonical(folder, ignored);
  return journal::is_kept_run(real) ? real.filename() : real;
}

fs::path folder_of_listed_run(const std::string& name) { return state_folder() / "runs" / name; }

}  // namespace smith::frontends
