#pragma once

#include "base/deadline.h"
#include "workspace/secrets/git_folder.h"

/// A repository as it was when HEAD was committed. A benchmark's image may hold the very fix that the model is to find.
namespace smith::workspace {

/// Writes the new folder `to`, a `.git` with the HEAD and index of `git`, the ancestors of HEAD and their tags, and no
/// other ref, log, remote or object. The host's git does the work, in a jail and with none of the repository's
/// settings.
Result<> write_past(const GitFolder& git, const fs::path& to, const std::vector<std::string>& disabled_walls,
                    const Deadline& deadline);

/// Makes `past` cover `git` in an overlay, or take its place. Submodules keep their own repositories.
Result<> cover_with_past(const GitFolder& git, const fs::path& past);
Result<> replace_with_past(const GitFolder& git, const fs::path& past);

}  // namespace smith::workspace
