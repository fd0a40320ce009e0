#include "workspace/secrets/history.h"

#include "base/clip.h"
#include "base/text.h"
#include "workspace/diff/version.h"
#include "workspace/snapshot/copy.h"
#include "workspace/view/jailed.h"

namespace smith::workspace {
namespace {

constexpr const char* kSubmodules = "modules";

// The script runs in a stand-in for .git. A pack window of 0 makes git reuse deltas and search for no new ones.
constexpr const char* kKeepThePast = R"sh(set -e
export GIT_DIR=.
head=$(git rev-parse --verify 'HEAD^{commit}')
git for-each-ref --merged "$head" --format='%(objectname) %(refname)' refs/tags > tags
rm -r refs
mkdir -p refs/heads refs/tags objects/pack
mv tags packed-refs
git -c core.logAllRefUpdates=false update-ref HEAD "$head"
git pack-objects --quiet --all --indexed-objects --delta-base-offset --window=0 objects/pack/pack < /dev/null
rm objects/info/alternates
)sh";

}  // namespace

Result<> write_past(const GitFolder& git, const fs::path& to, const std::vector<std::string>& disabled_walls,
                    const Deadline& deadline) {
  SMITH_TRY(make_folders(to));
  for (const auto& [path, bytes] : stand_in_for(git))
    SMITH_TRY(diff::write_version(to, path, {diff::Kind::file, bytes}));
  jail::Launch launch{
      .policy = command_policy(disabled_walls),
      .program = {
          {"/bin/sh", "-c", kKeepThePast}, {"PATH=/usr/local/bin:/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1"}, "/past"}};
  launch.policy.mounts.push_back({jail::Access::write, to, "/past"});
  launch.policy.mounts.push_back({jail::Access::read, git.common / "objects", git.common / "objects"});
  Clip output(2000);
  const Exit exit =
      SMITH_TRY(run_jailed(std::move(launch), "", [&](std::string_view bytes) { output.append(bytes); }, deadline));
  if (!exit.ok()) return fail(Cause::system, "git {}: {}", exit.describe(), printable(trim(output.text())));
  return {};
}

Result<> cover_with_past(const GitFolder& git, const fs::path& past) {
  const std::vector<diff::Entry> entries = SMITH_TRY(diff::list_folder(git.own));
  for (const diff::Entry& entry : entries) {
    std::error_code error;
    if (fs::is_directory(past / entry.name, error)) {
      SMITH_TRY(make_opaque(past / entry.name));
    } else if (entry.name != kSubmodules && !fs::exists(past / entry.name, error)) {
      SMITH_TRY(white_out(git.own, past, entry.name));
    }
  }
  return {};
}

Result<> replace_with_past(const GitFolder& git, const fs::path& past) {
  std::error_code error;
  fs::rename(git.own / kSubmodules, past / kSubmodules, error);
  remove_tree(git.own);
  return move_folder(past, git.own);
}

}  // namespace smith::workspace
