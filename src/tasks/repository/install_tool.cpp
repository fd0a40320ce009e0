#include "tasks/repository/install_tool.h"

#include "base/first_few.h"
#include "base/text.h"
#include "journal/secret_mask.h"
#include "mcp/structured.h"

namespace smith::tasks {
namespace {

constexpr size_t kInstallOutputBytes = 4000;
/// As the timeout program has it.
constexpr int kInstallTimedOutCode = 124;

struct InstallCall {
  std::string command;
  double timeout = 600;

  static constexpr auto fields() {
    return std::tuple{schema::required("command", &InstallCall::command),
                      schema::optional("timeout", &InstallCall::timeout).between(0.001, 86'400)};
  }
};

Json result_of_install(const install::Installed& installed) {
  const std::optional<Exit>& exit = installed.ran.exit;
  Json result = mcp::text_result(installed.describe(kInstallOutputBytes));
  result["structuredContent"] = {{"exit_code", !exit               ? kInstallTimedOutCode
                                               : exit->signal != 0 ? 128 + exit->signal
                                                                   : exit->code},
                                 {"stdout", installed.ran.output},
                                 {mcp::kWholeTextKey, installed.describe(installed.ran.output.size())}};
  return result;
}

}  // namespace

mcp::Server InstallTool::server() {
  mcp::Server server("install");
  const mcp::Tool tool{
      "install",
      "Runs a package manager, with the hosts that the user allows. List new dependencies in the manifest.",
      {.destructive = true, .open_world = true}};
  const auto handle = [this](const Json& params, const mcp::Call& call) -> Result<Json> {
    const auto asked = SMITH_TRY(schema::read<InstallCall>(mcp::arguments_of(params), schema::Unknown::refuse));
    const install::Installed installed =
        SMITH_TRY(dependencies_.install(work_.workspace(), asked.command, Seconds(asked.timeout), call.deadline));
    return result_of_install(installed);
  };
  server.add(mcp::Kind::tool, mcp::Server::define(tool, schema::describe<InstallCall>()), handle);
  return server;
}

Result<bool> InstallTool::repeat(const std::string& arguments, const Deadline& deadline) {
  // The journal has only a part of a very long call.
  const Result<InstallCall> asked = schema::parse<InstallCall>(arguments);
  if (!asked) return false;
  const Result<install::Installed> installed =
      dependencies_.install(work_.workspace(), asked->command, Seconds(asked->timeout), deadline);
  if (!installed && installed.error().cause != Cause::input) return fail(installed.error());
  return installed && installed->succeeded();
}

Result<> InstallTool::prepare_check(const checks::Files& patch, const Deadline& deadline) {
  const auto afresh = [this, patch](const workspace::Workspace& clean, const checks::Files& tree,
                                    const Deadline& until) {
    return dependencies_.install_afresh(clean, tree, tree.empty() ? tree : patch, until);
  };
  checks::CheckRunner& runner = work_.repo().runner();
  runner.install_by(afresh, count());

  // If the check failed at first only because nothing was installed, its pass is no credit to the patch.
  install::Needs needs;
  for (const auto& [path, version] : patch) needs.add_changed_file(path);
  if (runner.baseline()->passed || needs.changes_manifests) return {};
  const std::string command = SMITH_TRY(dependencies_.command_for(work_.workspace(), {}, deadline));
  return command.empty() ? Result<>() : runner.retake_baseline(deadline);
}

std::vector<ReviewReason> InstallTool::reasons_for_review() const {
  const std::vector<std::string>& files = dependencies_.start_up_files();
  if (files.empty()) return {};
  return {{ReviewReason::Kind::tests_changed,
           "the patch's dependencies add code that Python runs before any test: " + printable(first_few(files))}};
}

void InstallTool::note_changes(const workspace::diff::Changes& changes, const Deadline& deadline) {
  std::vector<std::string> paths;
  for (const workspace::diff::ChangedFile& file : changes.files)
    paths.push_back(workspace::diff::decode_path(file.path));
  command_for_user_.clear();
  // A manifest that cannot be read must not keep the patch from being saved.
  if (!paths.empty()) command_for_user_ = dependencies_.command_for(work_.workspace(), paths, deadline).value_or("");
}

void InstallTool::add_to(Json& details) const {
  if (const std::vector<std::string> hosts = dependencies_.installer().missing_hosts(); !hosts.empty()) {
    std::string flags;
    for (const std::string& host : hosts) flags += " " + proxy::allow_host_flag(host);
    details["repository"]["refused_hosts"] = hosts;
    details["notes"].push_back("An install was refused a host. If you trust it, pass" + flags);
  }
  if (!command_for_user_.empty()) {
    const journal::SecretMask mask(Json{{"setup", work_.repo().project().options().setup}});
    const std::string command = mask.text(printable(command_for_user_));
    details["repository"]["install_command"] = command;
    details["notes"].push_back("After you apply the patch, run: " + command);
  }
  if (count() == 0) return;
  for (const std::string& warning : dependencies_.installer().warnings()) details["warnings"].push_back(warning);
}

}  // namespace smith::tasks
