#pragma once

#include <functional>
#include <string>

#include "llm/wire/keys.h"

namespace smith::llm {

/// Cleans a reply's text as it arrives: a leading <think> block is separated from it, and keys are redacted.
class ReplyText {
 public:
  using Listener = std::function<bool(std::string_view)>;
  /// `listener`, if set, gets each new piece, and returns false when it wants no more.
  ReplyText(Redactor redact, Listener listener) : redact_(std::move(redact)), listener_(std::move(listener)) {}

  /// `raw` is all the text so far. Until it is `complete`, an ending that could still become a tag or a key is held
  /// back.
  void update(std::string_view raw, bool complete);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::string& thoughts() const { return thoughts_; }
  /// Whether the listener wants no more. After that the text does not change.
  [[nodiscard]] bool closed() const { return closed_; }

 private:
  enum class Stage { start, thinking, after_thinking, answering };
  void skip_thoughts(std::string_view raw, bool complete);

  Redactor redact_;
  Listener listener_;
  Stage stage_ = Stage::start;
  size_t taken_ = 0;
  std::string text_;
  std::string thoughts_;
  bool closed_ = false;
};

}  // namespace smith::llm
