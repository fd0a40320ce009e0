#pragma once

#include <string>
#include <vector>

#include "base/deadline.h"
#include "base/files.h"
#include "tools/document.h"

namespace smith::tools {

/// The largest file that is read or edited.
inline constexpr size_t kMaxTextFileBytes = 32 << 20;

/// A text file's bytes, read in its encoding. That is the one of its byte order mark, or else the one asked for, or
/// else the one of its coding line, or else UTF-8.
class EncodedFile {
 public:
  /// A binary file is an input error, as are bytes that are not in the encoding of the mark or the one asked for.
  static Result<EncodedFile> decode(std::string bytes, const std::string& asked, const Deadline& deadline);
  /// The bytes of a new file: in the encoding asked for, or else in the one that `text` declares, or else in UTF-8.
  static Result<std::string> encode(std::string_view text, const std::string& asked, const Deadline& deadline);

  /// The text, with no byte order mark.
  [[nodiscard]] std::string text(LineEnds ends = LineEnds::folded) const { return readable(content_, ends); }
  /// Folded if nothing is lost by that, since all lines end alike.
  [[nodiscard]] LineEnds lossless_ends() const;
  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  /// A line for the model if some bytes were read as Latin-1 for want of an encoding. Otherwise empty.
  [[nodiscard]] std::string note() const;

  /// The file's bytes after the changes to `text(ends)`. If they change the coding line, all is in the new encoding.
  [[nodiscard]] Result<std::string> changed(const std::vector<Change>& changes, LineEnds ends,
                                            const Deadline& deadline) const;
  /// The file's bytes with `text` in place of all. Its line endings stay, unless the text has a CRLF.
  [[nodiscard]] Result<std::string> replaced(std::string_view text, const Deadline& deadline) const;

 private:
  [[nodiscard]] bool is_converted() const { return !encoding_.empty() && encoding_ != "UTF-8"; }
  [[nodiscard]] std::string_view body() const { return std::string_view(bytes_).substr(mark_.size()); }
  [[nodiscard]] Result<std::string> converted_back(const std::string& content, const Deadline& deadline) const;

  std::string bytes_;
  std::string mark_;
  std::string encoding_;      ///< Empty if none is known.
  bool is_declared_ = false;  ///< Whether the coding line, or its absence, decided the encoding.
  std::string fault_;         ///< Why the coding line was not followed.
  std::string content_;       ///< The body as UTF-8, apart from stray bytes where nothing was converted.
};

}  // namespace smith::tools
