#include <cstdlib>

#include "base/text.h"
#include "sandbox/python/frames.h"
#include "sandbox/python/output.h"

// Whatever a jail sends is refused, or is exactly the frames that were taken from it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string input(reinterpret_cast<const char*>(data), size);
  std::string unread = input;
  std::string again;
  smith::sandbox::StepOutput output(100, [](std::string_view /*text*/) {});
  while (const auto frame = smith::sandbox::take_frame(unread).value_or(std::nullopt)) {
    again += smith::join(smith::sandbox::encode_frame(*frame), "");
    for (const std::string& field : *frame) output.append(field);
  }
  if (again + unread != input || output.finish(unread).size() > 2000) std::abort();
  return 0;
}
