#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "base/text.h"
#include "base/text_file.h"

namespace smith::tasks {

/// A larger file of instructions or of a skill is refused.
inline constexpr size_t kMaxDocumentBytes = 1 << 20;

/// What `ProjectFiles` has read, as clean UTF-8 however it was saved. Empty if there is no file.
inline Result<std::string> document_text(const Result<std::optional<std::string>>& bytes) {
  if (!bytes) return fail(bytes.error());
  const std::string text = SMITH_TRY(decode_text(bytes->value_or(""), kMaxDocumentBytes));
  return printable(text);
}

}  // namespace smith::tasks
