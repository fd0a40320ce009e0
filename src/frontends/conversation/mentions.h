#pragma once

#include <string>
#include <vector>

#include "base/files.h"
#include "protocol/operation.h"

namespace smith::conversation {

struct MessageWithFiles {
  operation::SendMessage message;
  std::vector<std::string> warnings;  ///< About files that the model is not shown.
};

/// Finds each `@path` or `@"a path"` that names something, starting from `folder` or else from the top of `project`.
///
/// One in the project is rewritten to start at its top, and joins the message's `files`: the session reads it from the
/// workspace, where secrets are hidden. Outside it, only a picture is sent, since pasted text can name any file, as
/// `curl -d @/home/me/token` does. `project` is empty if there is none.
MessageWithFiles resolve_mentions(operation::SendMessage message, const fs::path& folder, const fs::path& project);

}  // namespace smith::conversation
