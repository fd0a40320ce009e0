#pragma once

#include "workspace/view/survey.h"

/// Helpers for copying a tree, and for hiding its files in an overlay.
namespace smith::workspace {

/// Fills `upper`, the upper layer of an overlay on `root`, with the whiteouts and files that the survey calls for.
Result<> write_mask(const fs::path& root, const Survey& survey, const fs::path& upper);

/// Makes `path` absent in such an overlay.
Result<> white_out(const fs::path& root, const fs::path& upper, const std::string& path);
/// Makes a folder of a layer, unless it exists, and has it cover all that lies below.
Result<> make_opaque(const fs::path& folder);

/// Renames a folder that a jail may have made read-only. `to` is absent or empty.
Result<> move_folder(const fs::path& from, const fs::path& to);

/// Copies a file or a link, with its mode, times and holes. Anything else, and what is gone or unreadable, is skipped.
Result<> copy_entry(const fs::path& from, const fs::path& to, const Deadline& deadline);
/// Writes the files that the survey adds.
Result<> write_added(const Survey& survey, const fs::path& tree);

/// The inode number of each file that was copied, and the time of its last change, which no program can set back.
using Stamps = std::map<std::string, std::pair<uint64_t, int64_t>>;

/// Makes `to` a copy of `from`: files, folders and links, with the files' modes, times and holes. Python's
/// bytecode is left out, since it holds the old paths.
///
/// Given the `stamps` of an earlier call, it copies only what has been touched since, and removes what is new. No
/// program may be at work in `to`.
Result<> copy_tree(const fs::path& from, const fs::path& to, Stamps& stamps, const Deadline& deadline);

}  // namespace smith::workspace
