#pragma once

#include <histedit.h>

#include <memory>
#include <optional>
#include <string>

#include "base/files.h"

namespace smith::cli {

/// Reads lines from the terminal, with editing and a history that lasts. Only one may exist at a time.
class LineEditor {
 public:
  explicit LineEditor(fs::path history_file);

  /// A line without its newline. It fails with `Cause::cancelled` if a signal came, and gives nothing at Ctrl-D.
  Result<std::optional<std::string>> read(const std::string& prompt);

 private:
  fs::path history_file_;
  std::unique_ptr<History, void (*)(History*)> history_;
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_;
};

}  // namespace smith::cli
