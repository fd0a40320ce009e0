#include "base/clip.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"

namespace smith {

void Clip::append(std::string_view bytes) {
  total_ += bytes.size();
  const size_t room = std::min(head_limit_ - head_.size(), bytes.size());
  head_ += bytes.substr(0, room);
  tail_ += bytes.substr(room);
  // Keep one byte more than the limit, so that `last_bytes` sees that it must cut at a character boundary.
  if (tail_.size() > 2 * tail_limit_ + 1) tail_.erase(0, tail_.size() - tail_limit_ - 1);
}

std::string Clip::text() const {
  if (total_ <= head_limit_ + tail_limit_) return valid_utf8(head_ + tail_);
  const std::string_view head = first_bytes(head_, head_limit_ == 0 ? 0 : head_limit_ - 1);
  const std::string_view tail = last_bytes(tail_, tail_limit_);
  const auto omitted = static_cast<int64_t>(total_ - head.size() - tail.size());
  return fmt::format("{}\n[... {} bytes left out ...]\n{}", valid_utf8(head), with_commas(omitted), valid_utf8(tail));
}

std::string clip(std::string_view text, size_t max_bytes) {
  Clip kept(max_bytes);
  kept.append(text);
  return kept.text();
}

}  // namespace smith
