#pragma once

#include <string>

#include "schema/fields.h"
#include "workspace/images/cache.h"

namespace smith::cli {

/// The table `images` of config.toml.
struct ImageSettings {
  std::string folder;
  double max_gb = 100;

  static constexpr auto fields() {
    return std::tuple{
        schema::optional("folder", &ImageSettings::folder, "An absolute path. By default `images` in the cache"),
        schema::optional("max_gb", &ImageSettings::max_gb,
                         "A pull removes the least recently used images until they fit")
            .between(0, 1e9)};
  }
};

/// The image cache, with the folder and the size limit that the environment or the user's config.toml gives it.
Result<images::Cache> image_cache();

}  // namespace smith::cli
