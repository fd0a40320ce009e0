#include "session/approvals/project_grants.h"

#include <algorithm>

#include "base/environment.h"
#include "base/file_lock.h"
#include "base/private_files.h"
#include "base/text.h"
#include "schema/codec.h"

namespace smith::session {
namespace {

constexpr int kGrantsVersion = 1;
constexpr size_t kMaxGrantsBytes = 4 << 20;

fs::path grants_file() { return config_folder() / "approvals.json"; }

Result<Json> read_grants_file() {
  const fs::path file = grants_file();
  if (std::error_code ignored; !fs::exists(file, ignored)) return Json{{"format_version", kGrantsVersion}};
  Json stored = SMITH_TRY(read_json_file(file, kMaxGrantsBytes));
  if (member(stored, "format_version") != kGrantsVersion)
    return fail(Cause::input, "{}: this version reads only format_version {}", file.string(), kGrantsVersion);
  const Json& projects = member(stored, "projects");
  if (!projects.is_null() && !(projects.is_object() && std::ranges::all_of(projects, &Json::is_object)))
    return fail(Cause::input, "{}: projects must hold an object for each project", file.string());
  return stored;
}

Result<std::vector<std::string>> subjects_in(const Json& stored, const fs::path& project, ApprovalRequest::Kind kind) {
  const Json& listed = member(member(member(stored, "projects"), project.string()), schema::name_of(kind));
  if (listed.is_null()) return std::vector<std::string>();
  return schema::read<std::vector<std::string>>(listed).context(grants_file().string());
}

}  // namespace

ProjectGrants::ProjectGrants(fs::path project) : project_(std::move(project)) {
  std::error_code ignored;
  if (is_within(fs::weakly_canonical(grants_file(), ignored), project_) || valid_utf8(project_.string()) != project_)
    project_.clear();
}

Result<std::vector<std::string>> ProjectGrants::allowed(ApprovalRequest::Kind kind,
                                                        const std::vector<ApprovalRequest>& of_run) const {
  const Json stored = SMITH_TRY(can_keep() ? read_grants_file() : Result<Json>(Json::object()));
  std::vector<std::string> subjects = SMITH_TRY(subjects_in(stored, project_, kind));
  for (const ApprovalRequest& grant : of_run) {
    if (grant.kind == kind) subjects.push_back(grant.subject);
  }
  return subjects;
}

Result<> ProjectGrants::keep(const ApprovalRequest& request, const Deadline& deadline) const {
  SMITH_TRY(make_private_folders(config_folder()));
  const Fd lock = SMITH_TRY(wait_for_lock(config_folder(), deadline, {.target = LockTarget::folder}));
  Json stored = SMITH_TRY(read_grants_file());
  std::vector<std::string> subjects = SMITH_TRY(subjects_in(stored, project_, request.kind));
  if (std::ranges::count(subjects, request.subject) == 0) subjects.push_back(request.subject);
  stored["projects"][project_.string()][std::string(schema::name_of(request.kind))] = subjects;
  return write_private_output(grants_file(), to_pretty_text(stored) + "\n");
}

}  // namespace smith::session
