#include "checks/runner.h"

#include <memory>

#include "base/text.h"

namespace smith::checks {
namespace {

constexpr size_t kMaxCheckOutputBytes = 8 << 20;
constexpr size_t kMaxShownLineBytes = 1000;
constexpr int64_t kLinesShownInFull = 500;

/// Without this, `go test` names no test that passes or is skipped. Go's other commands ignore the flag.
constexpr std::string_view kVerboseGoTests = R"(export GOFLAGS="$(go env GOFLAGS 2>/dev/null) -test.v"; )";

std::string digest_of(const Files& tree) {
  std::string all;
  for (const auto& [path, version] : tree)
    all += fmt::format("{}{}{}{}", path, '\0', workspace::diff::fingerprint(version), '\0');
  return all;
}

/// A progress bar draws over its line after each carriage return, so only its last state is kept.
std::string as_shown(std::string_view line) {
  line = trim_end(line);
  return std::string(
      trim_end(fmt::format("  | {}", first_bytes(line.substr(line.rfind('\r') + 1), kMaxShownLineBytes))));
}

}  // namespace

std::function<void(std::string_view)> show_output(Tell tell) {
  struct Shown {
    std::string held;
    int64_t lines = 0;
    Clock::time_point last;
  };
  return [tell = std::move(tell), shown = std::make_shared<Shown>()](std::string_view bytes) {
    std::string& held = shown->held;
    held += bytes;
    const size_t end = bytes.empty() || held.size() > 4 * kMaxShownLineBytes ? held.size() : held.rfind('\n') + 1;
    for (const std::string_view line : split_lines(std::string_view(held).substr(0, end))) {
      if (++shown->lines == kLinesShownInFull) tell("  | (from here on, one line a second)");
      if (shown->lines >= kLinesShownInFull && seconds_since(shown->last) < 1) continue;
      shown->last = Clock::now();
      tell(as_shown(line));
    }
    held.erase(0, end);
    if (!held.empty() && shown->lines < kLinesShownInFull) tell(as_shown(held) + "\r");
  };
}

void CheckRunner::set_baseline(CheckResult result) {
  baseline_version_.reset();
  results_[digest_of({})] = {result};
  baseline_ = std::move(result);
}

void CheckRunner::forget_results() {
  results_.clear();
  baseline_.reset();
  unused_tree_.reset();
}

Result<workspace::Workspace*> CheckRunner::workspace_with(const std::string& patch, const Deadline& deadline) {
  unused_tree_.reset();
  if (clean_) {
    SMITH_TRY(clean_->reset(deadline));
  } else {
    clean_ = SMITH_TRY(workspace::Workspace::make(project_, deadline));
  }
  if (!patch.empty()) SMITH_TRY(clean_->apply(patch, deadline));
  return &*clean_;
}

Result<PatchedFiles> CheckRunner::read_patched(const workspace::diff::Changes& changes, const Deadline& deadline) {
  PatchedFiles files;
  if (changes.files.empty()) return files;
  std::vector<std::string> paths;
  for (const workspace::diff::ChangedFile& file : changes.files)
    paths.push_back(workspace::diff::decode_path(file.path));
  SMITH_TRY(workspace_with("", deadline));
  std::tie(files.before, files.after) = SMITH_TRY(clean_->apply_and_read(changes.patch, paths, deadline));
  std::erase_if(files.after, [&](const auto& file) { return files.before[file.first] == file.second; });
  unused_tree_ = digest_of(files.after);
  return files;
}

Result<workspace::Ran> CheckRunner::run_in(const workspace::Workspace& place, std::string_view occasion, Seconds limit,
                                           const Deadline& deadline, bool shows_output) const {
  tell_(fmt::format("  Running the check {}", occasion));
  // The first run has no code of the model's.
  if (baseline()) SMITH_TRY(place.hide_new_secrets(deadline));
  const std::string_view prelude = project_.survey().manifests.contains("go.mod") ? kVerboseGoTests : "";
  const std::function<void(std::string_view)> show =
      show_output(shows_output ? tell_ : [](std::string_view /*line*/) {});
  Result<workspace::Ran> ran = place.run(std::string(prelude) + command_, limit, deadline, kMaxCheckOutputBytes, show);
  show("");
  return ran;
}

Result<> CheckRunner::retake_baseline(const Deadline& deadline) {
  if (baseline_version_ == install_version_) return {};
  const workspace::Workspace* clean = SMITH_TRY(workspace_with("", deadline));
  SMITH_TRY(install_(*clean, {}, deadline));
  const workspace::Ran ran = SMITH_TRY(run_in(*clean, "before any change, with the dependencies", limit_, deadline));
  forget_results();
  set_baseline(judge_check(ran, limit_, std::nullopt));
  baseline_version_ = install_version_;
  return {};
}

std::string CheckRunner::key_of(const Files& tree) const {
  return digest_of(tree) + (tree.empty() ? "" : std::to_string(install_version_));
}

const std::vector<CheckResult>& CheckRunner::results_of(const Files& tree) { return results_[key_of(tree)]; }

Result<CheckResult> CheckRunner::result_of(const Files& tree, std::string_view occasion, Seconds limit,
                                           const Deadline& deadline) {
  const std::vector<CheckResult>& known = results_of(tree);
  return known.empty() ? run(tree, occasion, limit, deadline) : Result<CheckResult>(known.back());
}

Result<CheckResult> CheckRunner::run(const Files& tree, std::string_view occasion, Seconds limit,
                                     const Deadline& deadline) {
  if (std::exchange(unused_tree_, std::nullopt) != digest_of(tree)) {
    SMITH_TRY(workspace_with("", deadline));
    SMITH_TRY(clean_->write_files(tree, deadline));
  }
  if (install_ && (!tree.empty() || baseline_version_)) SMITH_TRY(install_(*clean_, tree, deadline));
  const Clock::time_point start = deadline.now();
  // The user has seen the original tree fail. To see that again just before the verdict would look like bad news.
  const bool is_repeat = tree.empty() && baseline_ && !baseline_->passed;
  const workspace::Ran ran = SMITH_TRY(run_in(*clean_, occasion, limit, deadline, !is_repeat));
  CheckResult& result = results_[key_of(tree)].emplace_back(judge_check(ran, limit, baseline_));
  result.took = deadline.now() - start;
  return result;
}

}  // namespace smith::checks
