#pragma once

#include <optional>

#include "sandbox/python/setup.h"
#include "workspace/images/cache.h"
#include "workspace/view/options.h"

namespace smith::swebench {

/// Where images come from, and how a pull is shown. It is thread-safe if `progress` is.
struct ImageSource {
  images::Cache cache;
  Progress progress;
};

/// Fails, with the exact fix, unless this host can get and run the image. It is quick, and pulls nothing.
Result<> require_runnable(const std::string& image, const ImageSource& source, const sandbox::Setup& setup,
                          const Deadline& deadline);

/// An image that stays in the cache while this lives, and the options of a project in it.
struct HeldImage {
  workspace::Options options;
  std::optional<images::Lease> lease;  ///< Nothing where a container engine holds the image.
};

/// Calls `require_runnable`, then pulls the image unless it is here.
Result<HeldImage> hold_image(const std::string& image, const ImageSource& source, const sandbox::Setup& setup,
                             const Deadline& deadline);

}  // namespace smith::swebench
