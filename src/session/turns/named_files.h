#pragma once

#include <string>
#include <vector>

#include "sandbox/toolbox.h"

namespace smith::session {

struct NamedFiles {
  std::string text;
  std::vector<Image> images;
  std::vector<std::string> warnings;  ///< About those that are not shown.
};

/// What the model is shown of the files and folders that a user has named. The model's own tools read them, so it gets
/// nothing that it could not have asked for.
NamedFiles read_named_files(const std::vector<std::string>& paths, Toolbox& tools, const Deadline& deadline);

}  // namespace smith::session
