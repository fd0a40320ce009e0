#pragma once

#include "workspace/survey.h"

/// The two ways to make a tree look as its survey says.
namespace smith::workspace {

/// Fills `upper`, the upper layer of an overlay on `root`, with the whiteouts and files that the survey calls for.
Result<> write_mask(const fs::path& root, const Survey& survey, const fs::path& upper);

/// Copies `root` as the survey says that it should look, less its bytecode caches, which hold the old paths.
Result<> copy_surveyed(const fs::path& root, const Survey& survey, const fs::path& to, const Deadline& deadline);

/// Copies files, folders and links, with their modes and times. Holes stay holes. Other kinds of file are left out.
Result<> copy_tree(const fs::path& from, const fs::path& to, const Deadline& deadline);

}  // namespace smith::workspace
