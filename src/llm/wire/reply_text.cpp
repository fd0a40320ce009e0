#include "llm/wire/reply_text.h"

#include <algorithm>

namespace smith::llm {

void ReplyText::skip_thoughts(std::string_view raw, bool complete) {
  constexpr std::string_view kOpen = "<think>";
  constexpr std::string_view kClose = "</think>";
  const auto skip_blanks = [&] { taken_ = std::min(raw.size(), raw.find_first_not_of(" \t\r\n", taken_)); };
  if (stage_ == Stage::start) {
    skip_blanks();
    if (raw.substr(taken_).starts_with(kOpen)) {
      stage_ = Stage::thinking;
      taken_ += kOpen.size();
    } else if (complete || !kOpen.starts_with(raw.substr(taken_))) {
      stage_ = Stage::answering;
      taken_ = 0;
    }
  }
  if (stage_ == Stage::thinking) {
    const size_t close = raw.find(kClose, taken_);
    const size_t sure = complete ? raw.size() : raw.size() - std::min(raw.size() - taken_, kClose.size());
    const size_t end = close == std::string_view::npos ? sure : close;
    thoughts_ += raw.substr(taken_, end - taken_);
    taken_ = end;
    if (close == std::string_view::npos) return;
    taken_ += kClose.size();
    stage_ = Stage::after_thinking;
  }
  if (stage_ == Stage::after_thinking) {
    skip_blanks();
    if (taken_ < raw.size()) stage_ = Stage::answering;
  }
}

void ReplyText::update(std::string_view raw, bool complete) {
  if (closed_) return;
  skip_thoughts(raw, complete);
  if (stage_ != Stage::answering) return;
  std::string_view fresh = raw.substr(taken_);
  if (!complete) fresh.remove_suffix(redact_.undecided(fresh));
  if (fresh.empty()) return;
  taken_ += fresh.size();
  const std::string piece = redact_(std::string(fresh));
  text_ += piece;
  closed_ = listener_ && !listener_(piece);
}

}  // namespace smith::llm
