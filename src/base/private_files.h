#pragma once

#include <initializer_list>
#include <string_view>

#include "base/fd.h"
#include "base/files.h"

/// Writes files that may quote the user's code, such as those of a run or an evaluation. Only their owner may use them,
/// whatever the umask. The exception is a shared folder, meaning one that is setgid or writable by its group. Files
/// made there get the folder's group, with the permissions that the group has on the folder. Other users never get any.
/// The mode of a folder that already exists is left alone.
namespace smith {

/// Makes a folder and its parents, unless they exist.
Result<> make_private_folders(const fs::path& path);

/// Opens a regular file with `flags`, and makes it if it is missing. A link or a special file is an error.
Result<Fd> open_private_file(const fs::path& path, int flags);

/// Replaces `path` by a rename, so that a reader sees the old file or the whole new one. A link or a FIFO of that name
/// is replaced too, and never written through.
Result<> write_private_file(const fs::path& path, std::string_view bytes);

/// The same for a path that the user named. A link is followed, and a device or a FIFO is written to in place.
Result<> write_private_output(const fs::path& path, std::string_view bytes);

/// An input error if one of `names` in `folder`, or anything below one, is a link or a special file. In a folder that
/// came from someone else, a link could lead to the user's own files, and a FIFO would block its reader for ever.
Result<> check_plain_files(const fs::path& folder, std::initializer_list<const char*> names);

}  // namespace smith
