#include "run/repo_details.h"

#include "base/text.h"
#include "run/repo_record.h"
#include "schema/codec.h"

namespace smith::run {
namespace {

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

}  // namespace

Json repo_details(const tasks::RepoWork& work, const workspace::diff::Changes& changes,
                  const std::optional<tasks::RepoVerifier::Submission>& submission) {
  using workspace::diff::encode_path;
  const workspace::Project& project = work.project();
  RepoRecord record{.path = encode_path(project.root().string()),
                    .files = changes.files,
                    .changed_tests = tasks::test_files_among(changes.files, work.check())};
  for (const std::string& path : project.survey().secrets) record.hidden.push_back(encode_path(path));
  if (!project.why_copied().empty()) record.copied_because = project.why_copied();
  if (!work.check().empty()) record.check = work.check();
  if (work.baseline()) record.baseline = check_record_of(*work.baseline());
  if (submission && submission->changes.patch == changes.patch) {
    if (submission->result) record.verification = check_record_of(*submission->result);
    record.edited_meanwhile = submission->edited_meanwhile;
    if (submission->summary != changes.patch) record.summary = first_bytes(submission->summary, 4000);
  }
  return {{"repository", schema::write(record)}, {"warnings", repo_warnings(record, changes)}};
}

}  // namespace smith::run
