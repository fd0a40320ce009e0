#include "tasks/repository/details.h"

#include <algorithm>

#include "base/first_few.h"
#include "base/text.h"
#include "checks/log_lines.h"
#include "checks/test_files.h"
#include "checks/usual_check.h"
#include "schema/codec.h"
#include "workspace/diff/saved_patch.h"

namespace smith::tasks {
namespace {

void add_unless_there(std::vector<std::string>& list, const std::string& item) {
  if (std::ranges::count(list, item) == 0) list.push_back(item);
}

CheckRecord check_record_of(const checks::CheckResult& result) {
  CheckRecord record{result.passed, result.ending, result.log.summary, {}, result.failed_before};
  for (const checks::TestLog::Failure& failure : result.log.failures) record.failures.push_back(failure.name);
  return record;
}

std::vector<std::string> hidden_in_moved_folders(const std::vector<std::string>& hidden, std::string_view patch) {
  std::vector<std::string> left;
  for (const std::string& folder : workspace::diff::moved_folders(patch)) {
    const std::string start = workspace::diff::encode_path(folder + "/");
    for (const std::string& path : hidden) {
      if (path.starts_with(start)) add_unless_there(left, path);
    }
  }
  return left;
}

std::vector<std::string> repo_warnings(const RepoRecord& record, const workspace::diff::Changes& changes,
                                       bool is_conversation) {
  std::vector<std::string> warnings;
  const auto warn_of = [&](std::string_view what, const std::vector<std::string>& names) {
    if (!names.empty()) warnings.push_back(fmt::format("{}: {}", what, first_few(names)));
  };
  // In a conversation the user has just seen those edits, and the verdict says if the check passes only by them.
  if (!is_conversation || !record.verification)
    warn_of("the patch changes tests or test configuration", record.changed_tests);
  warn_of("the patch undoes your uncommitted work in", changes.undone);
  warn_of("the patch moves files out of a folder, but not these hidden ones",
          hidden_in_moved_folders(record.hidden, changes.patch));
  for (std::string& line : describe_left_out(changes)) warnings.push_back(std::move(line));
  if (changes.has_commits) warnings.emplace_back("the model made commits, which are not kept: you get only the patch");
  if (record.verification) warn_of("these failed before any change too", record.verification->failed_before);
  return warnings;
}

/// How a solved run closes, where there is more to say than for any task.
std::optional<std::string> closing_words(const RepoRecord& record, const std::optional<checks::Reproduction>& tried) {
  if (tried) return "Solved and verified; " + tried->describe();
  if (record.check || record.files.empty()) return std::nullopt;
  return fmt::format("Answered, with no check to verify it: the patch is unverified. Next time pass --check {}",
                     record.suggested_check ? fmt::format("'{}'", *record.suggested_check) : "CMD");
}

}  // namespace

Json repo_details(RepoRecord record, const RepoWork& work, const workspace::diff::Changes& changes,
                  const RepoVerifier& verifier) {
  const std::optional<RepoVerifier::Submission>& submission = verifier.submission();
  using workspace::diff::encode_path;
  const workspace::Project& project = work.repo().project();
  record.path = work.repo().in_image() ? jail::kTestbed : encode_path(project.root().string());
  record.files = changes.files;
  record.changed_tests = checks::test_files_among(changes.files);
  for (const std::string& path : project.survey().secrets) record.hidden.push_back(encode_path(path));
  if (!project.why_copied().empty()) record.copied_because = project.why_copied();
  if (!work.repo().check().empty()) {
    record.check = work.repo().check();
  } else if (const std::string usual = work.repo().in_image() ? "" : checks::usual_check(project.root());
             !usual.empty()) {
    record.suggested_check = usual;
  }
  std::optional<checks::Reproduction> tried;
  if (work.repo().baseline()) record.baseline = check_record_of(*work.repo().baseline());
  if (submission && submission->changes.patch == changes.patch) {
    if (submission->summary != changes.patch) record.summary = first_bytes(submission->summary, 4000);
    if (const std::optional<checks::Verification>& found = submission->verification) {
      record.verification = check_record_of(found->result);
      if (found->with_old_tests) record.with_old_tests = check_record_of(*found->with_old_tests);
      if (work.repo().checks_by_command()) record.changed_tests = found->changed_tests;
      tried = found->reproduction;
    }
  }
  if (tried) {
    record.reproduced = tried->reproduced();
    record.reproduction = {std::string(schema::name_of(tried->finding)), tried->tests};
    if (tried->result) record.reproduction->result = check_record_of(*tried->result);
  }

  std::vector<std::string> warnings = repo_warnings(record, changes, verifier.serves_conversation());
  for (const std::string& warning : project.warnings()) add_unless_there(warnings, warning);
  if (!submission || !submission->accepted) {
    for (const checks::Hint& hint : work.repo().hints()) add_unless_there(warnings, hint.text);
    if (submission && submission->verification && submission->verification->is_rejected) {
      for (const checks::Hint& hint : checks::hints_for(work.repo().check(), submission->verification->result.log.rest,
                                                        work.repo().allowances(), false))
        add_unless_there(warnings, hint.text);
    }
  }
  Json details = {
      {"repository", schema::write(record)}, {"reproduced", schema::write(record.reproduced)}, {"warnings", warnings}};
  if (const std::optional<std::string> words = closing_words(record, tried);
      words && !work.repo().in_image() && submission && submission->accepted)
    details["verdict"] = *words;
  return details;
}

}  // namespace smith::tasks
