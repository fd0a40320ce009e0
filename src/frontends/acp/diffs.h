#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "schema/codec.h"

namespace smith::acp {

/// Changes to files, as a tool call shows them.
struct ShownEdits {
  std::vector<std::string> paths;  ///< From the top of the project.
  Json content = Json::array();
  Json locations = Json::array();
};

/// What changed from the patch `before` to the patch `after`. A diff has the whole file if the patches fit the file in
/// `project`, and it is small. Otherwise there is a diff for each hunk.
ShownEdits show_edits(const fs::path& project, std::string_view before, std::string_view after);

}  // namespace smith::acp
