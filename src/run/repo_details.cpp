#include "run/repo_details.h"

#include <algorithm>

#include "base/text.h"
#include "schema/codec.h"
#include "tasks/repo_test_files.h"
#include "tasks/repo_usual_check.h"

namespace smith::run {
namespace {

void add_unless_there(std::vector<std::string>& list, const std::string& item) {
  if (std::ranges::count(list, item) == 0) list.push_back(item);
}

CheckRecord check_record_of(const tasks::CheckResult& result) {
  CheckRecord record{result.passed, result.ending, result.log.summary, {}, result.failed_before};
  for (const tasks::TestLog::Failure& failure : result.log.failures) record.failures.push_back(failure.name);
  return record;
}

std::vector<std::string> repo_warnings(const RepoRecord& record, const workspace::diff::Changes& changes) {
  std::vector<std::string> warnings;
  const auto warn_of = [&](std::string_view what, const std::vector<std::string>& names) {
    if (!names.empty()) warnings.push_back(fmt::format("{}: {}", what, tasks::first_few(names)));
  };
  std::vector<std::string> overtaken;
  for (const workspace::diff::ChangedFile& file : changes.files) {
    if (file.overtaken) overtaken.push_back(file.path);
  }
  if (const std::string stale = tasks::stale_check_warning(record.check.value_or("")); !stale.empty()) {
    warnings.push_back(stale);
  }
  warn_of("the patch changes tests or test configuration", record.changed_tests);
  warn_of("the patch undoes your uncommitted work in", changes.undone);
  for (std::string& line : tasks::describe_left_out(changes)) warnings.push_back(std::move(line));
  warn_of("you edited these during the run, and the check ran with those edits", record.edited_meanwhile);
  warn_of("you edited these during the run, and the patch may undo that", overtaken);
  if (record.verification) warn_of("these failed before any change too", record.verification->failed_before);
  if (record.verification && record.verification->passed && changes.files.empty()) {
    warnings.emplace_back("nothing was changed, so the check says nothing about the answer");
  }
  return warnings;
}

/// How a solved run closes, where there is more to say than for any task.
std::optional<std::string> closing_words(const RepoRecord& record, const std::optional<tasks::Reproduction>& tried) {
  if (tried && !tasks::stale_check_warning(record.check.value_or("")).empty()) {
    return "Solved, by a check that builds nothing: no change to compiled code was tested";
  }
  if (tried) return "Solved and verified; " + tried->describe();
  if (record.check || record.files.empty()) return std::nullopt;
  return fmt::format("Answered, with no check to verify it: the patch is unverified. Next time pass --check {}",
                     record.suggested_check ? fmt::format("'{}'", *record.suggested_check) : "CMD");
}

}  // namespace

Json repo_details(RepoRecord record, const tasks::RepoWork& work, const workspace::diff::Changes& changes,
                  const std::optional<tasks::RepoVerifier::Submission>& submission) {
  using workspace::diff::encode_path;
  const workspace::Project& project = work.project();
  record.path = work.in_image() ? jail::kTestbed : encode_path(project.root().string());
  record.files = changes.files;
  record.changed_tests = tasks::test_files_among(changes.files, work.check());
  for (const std::string& path : project.survey().secrets) record.hidden.push_back(encode_path(path));
  if (!project.why_copied().empty()) record.copied_because = project.why_copied();
  if (!work.check().empty()) {
    record.check = work.check();
  } else if (const std::string usual = work.in_image() ? "" : tasks::usual_check(project.root()); !usual.empty()) {
    record.suggested_check = usual;
  }
  std::optional<tasks::Reproduction> tried;
  if (work.baseline()) record.baseline = check_record_of(*work.baseline());
  if (submission && submission->changes.patch == changes.patch) {
    if (submission->result) record.verification = check_record_of(*submission->result);
    record.edited_meanwhile = submission->edited_meanwhile;
    if (submission->summary != changes.patch) record.summary = first_bytes(submission->summary, 4000);
    tried = submission->reproduction;
  }
  if (tried) {
    record.reproduced = tried->reproduced();
    record.reproduction = {std::string(schema::name_of(tried->finding)), tried->tests};
    if (tried->result) record.reproduction->result = check_record_of(*tried->result);
    for (const std::string& path : tried->tests) add_unless_there(record.changed_tests, path);
  }

  std::vector<std::string> warnings = repo_warnings(record, changes);
  for (const std::string& warning : project.warnings()) add_unless_there(warnings, warning);
  if (!submission || !submission->accepted) {
    for (const auto& result : {work.baseline(), submission ? submission->result : std::nullopt}) {
      for (const std::string& hint : result.value_or(tasks::CheckResult()).hints) add_unless_there(warnings, hint);
    }
  }
  Json details = {
      {"repository", schema::write(record)}, {"reproduced", schema::write(record.reproduced)}, {"warnings", warnings}};
  if (const std::optional<std::string> words = closing_words(record, tried); words && !work.in_image())
    details["verdict"] = *words;
  return details;
}

}  // namespace smith::run
