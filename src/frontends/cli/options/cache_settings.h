#pragma once

#include "workspace/images/cache.h"

namespace smith::cli {

/// The image cache, with the folder and the size limit that the environment or the user's config.toml gives it.
Result<images::Cache> image_cache();

}  // namespace smith::cli
