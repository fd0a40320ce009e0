#include "sandbox/python/output.h"

#include <fmt/format.h>

#include "base/text.h"

namespace smith::sandbox {
namespace {

size_t length_in_whole_characters(std::string_view bytes) {
  for (size_t back = 1; back <= std::min<size_t>(3, bytes.size()); ++back) {
    const auto byte = static_cast<unsigned char>(bytes[bytes.size() - back]);
    if (byte < 0x80) break;
    if (byte >= 0xC0) return back < (byte >= 0xF0 ? 4U : (byte >= 0xE0 ? 3U : 2U)) ? bytes.size() - back : bytes.size();
  }
  return bytes.size();
}

}  // namespace

StepOutput::StepOutput(size_t max_bytes, std::function<void(std::string_view)> live)
    : max_bytes_(max_bytes), live_(std::move(live)), kept_(live_ ? std::min(max_bytes, kOverflowBytes) : max_bytes) {}

void StepOutput::append(std::string_view bytes) {
  if (live_ && shown_ < max_bytes_) {
    const std::string_view head = bytes.substr(0, max_bytes_ - shown_);
    bytes.remove_prefix(head.size());
    shown_ += head.size();
    partial_ += head;
    const size_t whole = length_in_whole_characters(partial_);
    live_(printable(std::string_view(partial_).substr(0, whole)));
    partial_.erase(0, whole);
    if (shown_ == max_bytes_) kept_.append(std::exchange(partial_, {}));
  }
  kept_.append(bytes);
}

std::string StepOutput::finish(std::string_view report) {
  std::string text = printable(partial_ + kept_.text());
  if (!live_ && kept_.total_bytes() > max_bytes_) {
    text += fmt::format("{}[A step shows {} bytes at most. Print the rest in another step.]",
                        text.ends_with('\n') ? "" : "\n", with_commas(static_cast<int64_t>(max_bytes_)));
  }
  if (live_ && !text.empty()) live_(std::exchange(text, {}));
  const size_t room = std::max(max_bytes_ - std::min(max_bytes_, text.size()), std::max<size_t>(max_bytes_ / 2, 400));
  if (!text.empty() && !text.ends_with('\n') && !report.empty()) text += '\n';
  return text + printable(clip(report, room));
}

}  // namespace smith::sandbox
