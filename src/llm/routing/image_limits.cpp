#include "llm/routing/image_limits.h"

#include <algorithm>
#include <vector>

namespace smith::llm {

bool ImageLimits::learn(const Fault& fault, const Sent& sent) {
  // A refusal that gives no cause may be about one broken picture, so it takes several to show that none will do.
  constexpr int kRefusalsOfAnyImage = 3;
  const std::string& part = fault.parameter;
  if (part == kManyImages) {
    most = std::min(most, static_cast<size_t>(fault.limit.value_or(1)));
  } else if (part == kLargeImages) {
    most_bytes = std::min(most_bytes, sent.image_bytes * 2 / 3);
  } else if (part == kImages || part == kAnyImage) {
    // Those that the server took before are not the cause, unless there are no others.
    std::vector<std::string> suspects = sent.images;
    std::erase_if(suspects, [&](const std::string& file) { return accepted.contains(file); });
    if (suspects.empty()) suspects = sent.images;
    refused.insert(suspects.begin(), suspects.end());
    if (accepted.empty() && (part == kAnyImage || ++refusals >= kRefusalsOfAnyImage)) cannot_see = true;
  } else {
    return false;
  }
  return true;
}

}  // namespace smith::llm
