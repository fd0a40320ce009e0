#pragma once

#include <optional>

#include "base/deadline.h"
#include "workspace/images/reference.h"

namespace smith::images {

/// An image that Docker or Podman holds.
struct Held {
  std::string engine;
  uint64_t bytes = 0;
};

/// Asks each engine that is installed. One that does not answer holds nothing.
std::optional<Held> find_in_engines(const Reference& reference, const Deadline& deadline);

/// Has the engine write the image to `archive`, and gives the reference of that.
Result<Reference> save_from_engine(const Held& held, const Reference& reference, const fs::path& archive,
                                   const Deadline& deadline);

}  // namespace smith::images
