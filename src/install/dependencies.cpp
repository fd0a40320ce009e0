#include "install/dependencies.h"

#include <algorithm>

#include "base/first_few.h"
#include "base/text.h"
#include "embedded/src/install/python_start_up.sh.h"

namespace smith::install {
namespace {

constexpr Seconds kLongestFreshInstall{1800};
constexpr size_t kFreshOutputBytes = 3000;

Result<std::set<std::string>> python_start_up_files(const workspace::Workspace& place, const Deadline& deadline) {
  const workspace::Ran ran =
      SMITH_TRY(place.run(std::string(embedded::python_start_up), deadline.remaining(), deadline));
  const std::vector<std::string_view> lines = split_lines(ran.output);
  return std::set<std::string>(lines.begin(), lines.end());
}

/// Those of `before` that have changed, unless the project ignores them.
Result<std::vector<std::string>> rewritten_locks(const workspace::Workspace& clean, const checks::Files& before,
                                                 const Deadline& deadline) {
  const workspace::diff::Changes changes = SMITH_TRY(clean.changes({}, deadline));
  std::vector<std::string> paths;
  for (const workspace::diff::ChangedFile& file : changes.files) {
    if (std::string path = workspace::diff::decode_path(file.path); before.contains(path)) paths.push_back(path);
  }
  if (paths.empty()) return paths;
  checks::Files after = SMITH_TRY(clean.read_files(paths, deadline));
  std::erase_if(paths, [&](const std::string& path) { return after[path] == before.at(path); });
  return paths;
}

}  // namespace

Result<Installed> Dependencies::install(const workspace::Workspace& place, const std::string& command, Seconds limit,
                                        const Deadline& deadline) {
  Installed installed = SMITH_TRY(installer_.run(place, command, limit, {}, deadline));
  ++count_;
  // A command that failed would fail every fresh install too. It counts only until there is a better one, since what
  // failed may have been a test after the install.
  if (installed.succeeded() || (!has_succeeded_ && installed.failures.empty())) {
    if (!has_succeeded_) needs_ = Needs();
    needs_.add_command(command);
    has_succeeded_ = installed.succeeded();
  }
  return installed;
}

Result<Plan> Dependencies::plan(const Needs& needs, const workspace::Workspace& place, const Deadline& deadline) const {
  if (count_ == 0) return Plan{};
  Plan plan = SMITH_TRY(standard_commands(needs, [&](const auto& paths) { return place.read_files(paths, deadline); }));
  const std::string& setup = project_.options().setup;
  // A set-up may read manifests that we do not know.
  if (!setup.empty() && (has_succeeded_ || !plan.command.empty())) plan.command = setup;
  return plan;
}

Result<std::string> Dependencies::command_for(const workspace::Workspace& place,
                                              const std::vector<std::string>& changed, const Deadline& deadline) const {
  Needs needs = needs_;
  for (const std::string& path : changed) needs.add_changed_file(path);
  Plan found = SMITH_TRY(plan(needs, place, deadline));
  return std::move(found.command);
}

Result<> Dependencies::remove_secrets(const workspace::Workspace& clean, const Deadline& deadline) const {
  std::string words;
  for (const std::string& path : project_.survey().secrets) words += " " + as_shell_word(path);
  if (words.empty() || project_.options().setup.empty()) return {};
  const workspace::Ran ran = SMITH_TRY(clean.run("/bin/rm -rf --" + words, deadline.remaining(), deadline));
  if (ran.exit && ran.exit->ok()) return {};
  return fail(Cause::input, "cannot hide the secrets that --setup made");
}

Result<> Dependencies::install_afresh(const workspace::Workspace& clean, const checks::Files& tree,
                                      const checks::Files& patch, const Deadline& deadline) {
  const bool is_whole = !tree.empty() && tree == patch;
  if (is_whole) start_up_files_.clear();
  Needs needs = needs_;
  for (const auto& [path, version] : patch) needs.add_changed_file(path);
  const Plan fresh = SMITH_TRY(plan(needs, clean, deadline));
  if (fresh.command.empty()) return {};

  checks::Files locks = SMITH_TRY(clean.read_files(fresh.locks, deadline));
  std::vector<std::string> new_locks;
  for (const std::string& path : fresh.locks) {
    if (locks[path].kind == workspace::diff::Kind::absent) new_locks.push_back(locks.extract(path).key());
  }
  const std::set<std::string> known = SMITH_TRY(python_start_up_files(clean, deadline));

  tell_("  Installing afresh: " + fresh.command);
  const std::function<void(std::string_view)> show = checks::show_output(tell_);
  const Installed installed = SMITH_TRY(installer_.run(clean, fresh.command, kLongestFreshInstall, show, deadline));
  show("");
  // With the manifests as they were, the check may well pass on what the user has.
  if (!installed.succeeded() && needs.changes_manifests) {
    return fail(Cause::input, "{} `{}` failed on a clean copy with your patch. Only the manifests count.\n{}",
                kFreshInstall, fresh.command, installed.describe(kFreshOutputBytes));
  }
  if (is_whole && needs.changes_manifests) {
    const std::vector<std::string> stale = SMITH_TRY(rewritten_locks(clean, locks, deadline));
    if (!stale.empty())
      return fail(Cause::input, "{} shows that {} is out of date. Run `{}` with install().", kFreshInstall,
                  first_few(stale), fresh.command);
  }
  SMITH_TRY(remove_secrets(clean, deadline));
  SMITH_TRY(clean.compare("revert", new_locks, deadline));
  SMITH_TRY(clean.write_files(tree, deadline));
  if (!is_whole) return {};
  const std::set<std::string> now = SMITH_TRY(python_start_up_files(clean, deadline));
  std::ranges::set_difference(now, known, std::back_inserter(start_up_files_));
  return {};
}

}  // namespace smith::install
