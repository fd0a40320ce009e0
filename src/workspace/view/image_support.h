#pragma once

#include <string>

#include "base/deadline.h"

namespace smith::workspace {

/// Fails, with the cause and the exact fix, unless this host can run images. It takes milliseconds, so call it before
/// a pull. `architecture` is the image's, as OCI or `uname` names it, or empty if that is not known. `container` is
/// `Options::container`.
Result<> require_image_support(const std::string& architecture, const std::string& container, const Deadline& deadline);

}  // namespace smith::workspace
