#pragma once

#include <functional>

#include "eval/selection.h"
#include "workspace/images/cache.h"

namespace smith::cache {

struct PullRequest {
  std::vector<std::string> names;  ///< Local models, data sets, files of tasks, or images.
  std::string data;                ///< A data set to use in place of the named benchmark's own.
  eval::Selection tasks;           ///< The tasks whose images are wanted.
  bool no_images = false;
};

/// Downloads what is named, unless it is here already. `on_ready` gets the name or path of each thing once it is here.
Result<> pull(const PullRequest& request, const images::Cache& images, const Progress& progress,
              const std::function<void(std::string_view)>& on_ready, const Deadline& deadline);

}  // namespace smith::cache
