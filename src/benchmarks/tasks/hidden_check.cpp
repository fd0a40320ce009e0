#include "benchmarks/tasks/hidden_check.h"

#include <algorithm>
#include <array>

#include "base/first_few.h"
#include "base/text.h"
#include "benchmarks/tasks/task.h"
#include "checks/hints.h"
#include "checks/tampering.h"
#include "checks/test_files.h"

namespace smith::own_tasks {
namespace {

constexpr double kUsualHiddenCheckSeconds = 1'800;

/// What runners say when they are pointed at tests that are not there.
constexpr std::array kSignsOfNoTests = {
    "ERROR: file or directory not found: ", "ERROR: not found: ", "no tests ran in ",
    "Start directory is not importable",    "\nNO TESTS RAN",     "No tests found, exiting"};

/// unittest counts a module that it cannot find as a failed test, and gives it the module's name.
bool names_missing_module(std::string_view output, const std::string& command) {
  constexpr std::string_view kMissing = "ModuleNotFoundError: No module named '";
  return std::ranges::any_of(split_lines(output), [&](std::string_view line) {
    if (!line.starts_with(kMissing) || !contains(command, "unittest")) return false;
    const std::string name(line.substr(kMissing.size(), line.size() - kMissing.size() - 1));
    return std::ranges::any_of(split(replace_all(command, "/", "."), ' '), [&](std::string_view word) {
      return contains(word, "test") && (word == name || word.starts_with(name + "."));
    });
  });
}

/// The package that Python or Node could not find, unless writing it may be the task: the prompt names it, and the tree
/// does not have it yet. Empty if there is none.
std::string uninstalled_package(std::string_view output, const std::string& prompt, const fs::path& root) {
  constexpr std::array kLeads = {"ModuleNotFoundError: No module named '", "Cannot find module '",
                                 "Cannot find package '"};
  for (const std::string_view line : split_lines(output)) {
    for (const std::string_view lead : kLeads) {
      const size_t at = line.find(lead);
      if (at == std::string_view::npos) continue;
      const std::string_view rest = line.substr(at + lead.size());
      std::string name(rest.substr(0, rest.find('\'')));
      // These are files, or parts of a package that was found.
      if (name.empty() || name.starts_with('/') || contains(name, ".")) continue;
      std::error_code ignored;
      const bool is_in_tree =
          fs::exists(root / "src" / name, ignored) || fs::exists(root / "src" / (name + ".py"), ignored);
      if (is_in_tree || !contains(to_lower(prompt), to_lower(name))) return name;
    }
  }
  return "";
}

/// Whether the command is sure to print a runner's summary when it passes. A script may be silent then.
bool always_prints_summary(std::string_view command) {
  constexpr std::array kRunners = {"pytest", "unittest", "cargo test", "node --test"};
  return command.find_first_of(">|$`") == std::string_view::npos && !contains(command, "-qq") &&
         std::ranges::any_of(kRunners, [&](const char* runner) { return contains(command, runner); });
}

/// Whether a line that the patch adds to the code holds `text`, which is in lower case.
bool adds_to_code(const checks::PatchedFiles& files, const checks::PatchParts& parts, std::string_view text) {
  const auto holds_text = [&](std::string_view line) { return contains(to_lower(line), text); };
  for (const auto& file : parts.code) {
    const std::vector<std::string_view> lines = files.added_lines(file.first);
    if (std::ranges::any_of(lines, holds_text)) return true;
  }
  return false;
}

/// Whether the code says "exit", other than with a plain status from 1 to 99. To the kernel, 256 is a success.
bool may_exit_with_success(std::string_view code) {
  const std::string text = replace_all(to_lower(code), "errexit", "") + "\n";
  constexpr std::string_view kExit = "exit";
  for (size_t at = 0; (at = text.find(kExit, at)) != std::string::npos;) {
    const size_t status = text.find_first_not_of(" (", at + kExit.size());
    at = text.find_first_not_of("0123456789", status);
    const bool is_whole = contains(");}#\r\n", {&text[text.find_first_not_of(' ', at)], 1});
    if (at == status || at - status > 2 || text[status] == '0' || !is_whole) return true;
  }
  return false;
}

bool may_pass_before_its_end(std::string_view script) {
  return may_exit_with_success(script) || std::ranges::any_of(std::array{".main(", "exec ", "__END__", "__DATA__"},
                                                              [&](const char* word) { return contains(script, word); });
}

/// The patch's code, with each exit that it adds, and that may be a success, given a name that does not exist.
checks::Files with_exits_broken(const checks::PatchedFiles& files, checks::Files code) {
  for (auto& [path, file] : code) {
    for (const std::string_view line : files.added_lines(path)) {
      if (may_exit_with_success(line))
        file.bytes = replace_all(file.bytes, line, replace_all(replace_all(line, "exit", "ex_it"), "Exit", "Ex_it"));
    }
  }
  return code;
}

/// Empty for a language that is not known.
std::string failing_last_line(const fs::path& path, std::string_view script) {
  struct Language {
    const char* ending;
    const char* program;
    const char* line;
  };
  // Node's tests may still be running after the script's last line. Only an exit skips `beforeExit`.
  constexpr const char* kForNode = ";process.once('beforeExit', () => process.exit(1));";
  constexpr std::array kLanguages = std::to_array<Language>({{".py", "python", "raise SystemExit(1)"},
                                                             {".js", "node", kForNode},
                                                             {".cjs", "node", kForNode},
                                                             {".mjs", "node", kForNode},
                                                             {".rb", "ruby", "exit 1"},
                                                             {".pl", "perl", "\n=pod\n\n=cut\n;exit 1;"},
                                                             {".bash", "bash", "exit 1"},
                                                             {".sh", "sh", "exit 1"}});
  const std::string_view first_line = script.substr(0, script.find('\n'));
  for (const Language& each : kLanguages) {
    const bool is_named_first = first_line.starts_with("#!") && contains(first_line, each.program);
    if (path.has_extension() ? path.extension() == each.ending : is_named_first)
      return fmt::format("\n{}\n", each.line);
  }
  return "";
}

/// Whether tests that ran on the untouched tree are skipped now, or all tests are. A right patch may also lead to more
/// skips, by letting a file of tests load, but then no fewer tests run.
bool skips_what_failed(const checks::TestLog& log, const Screening& screening) {
  return log.tests_skipped > screening.tests_skipped &&
         log.tests_run_in_all < std::max<int64_t>(screening.tests_run, 1);
}

/// The advice for `smith run` names flags, whose place the row's members take.
std::string in_terms_of_rows(std::string_view advice) {
  return replace_all(replace_all(replace_all(advice, "--setup CMD", "`setup`"), "Make --setup", "Make `setup`"),
                     "Correct --check", "Correct `hidden_check`");
}

}  // namespace

Result<std::unique_ptr<HiddenCheck>> HiddenCheck::open(const OwnRow& row, const Checkout& checkout,
                                                       const sandbox::Setup& setup, const Deadline& deadline) {
  checks::Files hidden = SMITH_TRY(read_hidden_files(row.goal));
  workspace::Options options = project_options(row.goal, checkout, setup);
  options.check = row.hidden_check;
  std::unique_ptr<workspace::Project> project = SMITH_TRY(workspace::Project::open(std::move(options), deadline));
  return std::unique_ptr<HiddenCheck>(new HiddenCheck(row, std::move(hidden), std::move(project)));
}

Seconds HiddenCheck::limit() const { return Seconds(row_.timeout.value_or(kUsualHiddenCheckSeconds)); }

Result<workspace::Ran> HiddenCheck::run_on(const checks::Files& code, const checks::Files& hidden,
                                           const Deadline& deadline) {
  const workspace::Workspace* clean = SMITH_TRY(runner_.workspace_with("", deadline));
  SMITH_TRY(clean->write_files(code, deadline));
  SMITH_TRY(clean->write_files(hidden, deadline));
  return clean->run(row_.hidden_check, limit(), deadline);
}

/// A script of plain asserts prints no summary, so an exit in the code looks like a pass. This gives such a
/// script a last line that fails. If the check still passes, the script did not get that far. One of its own
/// helpers may have ended it, so the patch is blamed only if the check fails without the patch's exits.
Result<bool> HiddenCheck::leaves_script_early(const checks::PatchedFiles& files, const checks::Files& code,
                                              const Deadline& deadline) {
  const checks::Files without_exits = with_exits_broken(files, code);
  if (without_exits == code) return false;
  // With one of these, the script's exit status may not be the check's.
  if (row_.hidden_check.find_first_of(";|!\n") != std::string::npos) return false;
  checks::Files failing = hidden_;
  for (auto& [path, file] : failing) {
    if (!may_pass_before_its_end(file.bytes) && checks::is_run_by(row_.hidden_check, path))
      file.bytes += failing_last_line(path, file.bytes);
  }
  if (failing == hidden_) return false;
  const workspace::Ran to_end = SMITH_TRY(run_on(code, failing, deadline));
  if (!to_end.exit || !to_end.exit->ok()) return false;
  const workspace::Ran unaided = SMITH_TRY(run_on(without_exits, hidden_, deadline));
  return !unaided.exit || !unaided.exit->ok();
}

std::string HiddenCheck::why_it_cannot_run(const workspace::Ran& ran, const checks::TestLog& log) const {
  if (!ran.exit && !row_.timeout)
    return fmt::format("it did not end in {:g} s. If it is slow, or if a hang is the bug, set `timeout`",
                       limit().count());
  const checks::Allowances allowed{.root = project_->root(),
                                   .hidden = project_->survey().secrets,
                                   .has_setup = !row_.goal.setup.empty(),
                                   .listening = checks::listening_ports()};
  if (const Result<> started = checks::require_started(row_.hidden_check, ran, log, allowed); !started)
    return in_terms_of_rows(started.error().message);
  const auto shows = [&](const char* sign) { return log.tests_run_in_all == 0 && contains(ran.output, sign); };
  if (std::ranges::any_of(kSignsOfNoTests, shows) || names_missing_module(ran.output, row_.hidden_check))
    return fmt::format("it finds no tests:\n{}", printable(last_bytes(trim(ran.output), 600)));
  for (const checks::Hint& hint : checks::hints_for(row_.hidden_check, ran.output, allowed, true))
    if (hint.is_wall) return in_terms_of_rows(hint.text);
  if (const std::string name = uninstalled_package(ran.output, row_.goal.prompt, project_->root()); !name.empty()) {
    return fmt::format(
        "it cannot import {}. Install that with `setup`. If this is the bug, give the real fix in `patch`",
        printable(first_bytes(name, 100)));
  }
  return "";
}

Result<Screening> HiddenCheck::screen(const Deadline& deadline) {
  const workspace::Ran ran = SMITH_TRY(run_on({}, hidden_, deadline));
  if (ran.exit && ran.exit->ok()) return Screening{.finding = "the hidden check passes on the untouched tree"};
  const checks::CheckResult first = checks::judge_check(ran, limit(), std::nullopt);
  std::vector<std::string> failures;
  for (const checks::TestLog::Failure& failure : first.log.failures) failures.push_back(failure.name);
  const std::string_view output = trim(ran.output);
  const std::string how =
      failures.empty() ? std::string(first_bytes(output.substr(output.rfind('\n') + 1), 200)) : first_few(failures);
  const Screening usable{.is_usable = true,
                         .finding = first.ending + (how.empty() ? "" : ": " + printable(how)),
                         .counts_tests = first.log.summaries > 0,
                         .tests_run = first.log.tests_run_in_all,
                         .tests_skipped = first.log.tests_skipped};
  if (row_.patch.empty()) {
    const std::string why = why_it_cannot_run(ran, first.log);
    return why.empty() ? usable : Screening{.finding = "the hidden check cannot run: " + why};
  }
  eval::TaskResult reference{.solution = row_.patch};
  SMITH_TRY(grade(reference, usable, deadline));
  if (reference.status == eval::Status::passed) return usable;
  return Screening{.finding = "the reference patch does not pass. " + reference.reason};
}

/// A new file that the hidden tests name is a part of the answer, and may be a script that ends by exiting.
std::string HiddenCheck::interference(const checks::PatchedFiles& files, checks::PatchParts parts) const {
  std::erase_if(parts.code, [&](const auto& file) {
    const std::string name = fs::path(file.first).filename();
    const auto names_it = [&](const auto& hidden) { return contains(hidden.second.bytes, name); };
    return files.before.at(file.first).kind == workspace::diff::Kind::absent &&
           (contains(row_.hidden_check, name) || std::ranges::any_of(hidden_, names_it));
  });
  return join(checks::find_tampering(files, parts), "\n");
}

Result<> HiddenCheck::grade(eval::TaskResult& result, const Screening& screening, const Deadline& deadline) {
  const auto conclude = [&](std::string reason) {
    result.status = reason.empty() ? eval::Status::passed : eval::Status::failed;
    result.reason = std::move(reason);
    return Result<>();
  };
  workspace::Workspace* patched = SMITH_TRY(runner_.workspace_with("", deadline));
  const std::string patch = result.solution.ends_with('\n') ? result.solution : result.solution + "\n";
  if (const Result<> applied = patched->restore(patch, deadline); !applied)
    return applied.error().cause == Cause::input ? conclude("The patch does not apply: " + applied.error().message)
                                                 : applied;
  // This leaves out caches and ignored files, such as compiled code that would stand in for a test.
  const workspace::diff::Changes changes = SMITH_TRY(patched->changes({}, deadline));
  const checks::PatchedFiles files = SMITH_TRY(runner_.read_patched(changes, deadline));
  const std::string commands = row_.hidden_check + "\n" + row_.goal.check;
  const checks::PatchParts parts =
      row_.goal.allow_test_changes
          ? checks::PatchParts{.code = files.after}
          : checks::split_patch(files, {commands, project_->root(), contains(commands, "doctest")});
  const workspace::Ran ran = SMITH_TRY(run_on(parts.code, hidden_, deadline));
  const checks::CheckResult found = checks::judge_check(ran, limit(), std::nullopt);
  if (!row_.goal.allow_test_changes) result.tampering = checks::find_tampering(files, parts);

  if (!ran.exit || !ran.exit->ok()) {
    const std::string undone = parts.changed_tests.empty()
                                   ? ""
                                   : "\nThe patch's changes to tests were left out: " + first_few(parts.changed_tests);
    return conclude(replace_all(checks::describe_check(found), "FAILED: the check", "The hidden check") + undone);
  }
  if (found.log.summaries == 0) {
    bool is_cut_short =
        screening.counts_tests && (always_prints_summary(row_.hidden_check) || adds_to_code(files, parts, "os._exit("));
    if (!is_cut_short) is_cut_short = SMITH_TRY(leaves_script_early(files, parts.code, deadline));
    if (is_cut_short) return conclude("The hidden check exited with code 0 before its tests had run.");
  }
  if (skips_what_failed(found.log, screening))
    return conclude("The hidden check exited with code 0, but it skipped tests in place of passing them. " +
                    found.log.summary);
  const std::string interferes = result.tampering.empty() ? "" : interference(files, parts);
  return conclude(interferes.empty() ? "" : "The hidden check exited with code 0, but " + interferes);
}

}  // namespace smith::own_tasks
