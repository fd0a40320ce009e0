#pragma once

#include <string>

#include "protocol/item.h"
#include "sandbox/image.h"

namespace smith {

/// Keeps a run's images outside its journal. One thread uses it.
class ImageStore {
 public:
  virtual ~ImageStore() = default;

  /// An input error says why no model could be shown this image.
  virtual Result<item::ImageFile> save(const Image& image) = 0;
  /// Its content, in base64.
  [[nodiscard]] virtual Result<std::string> load(const item::ImageFile& image) const = 0;
};

}  // namespace smith
