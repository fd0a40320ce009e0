#pragma once

#include <span>

#include "llm/routing/image_limits.h"
#include "protocol/model.h"

namespace smith::llm {

/// Fills in the data of each image that the server takes, and puts words in the place of the others. With no `store`,
/// none is shown.
void load_images(std::span<Message> messages, const ImageStore* store, const ImageLimits& limits);

}  // namespace smith::llm
