#pragma once

#include <optional>
#include <set>

#include "base/deadline.h"
#include "schema/fields.h"
#include "tools/path_map.h"

namespace smith::tools {

struct ReadFile {
  std::string filepath;
  std::optional<int64_t> start_line;
  std::optional<int64_t> end_line;

  static constexpr auto fields() {
    return std::tuple{schema::required("filepath", &ReadFile::filepath),
                      schema::optional("start_line", &ReadFile::start_line),
                      schema::optional("end_line", &ReadFile::end_line)};
  }
};

struct WriteFile {
  std::string filepath;
  std::string content;

  static constexpr auto fields() {
    return std::tuple{schema::required("filepath", &WriteFile::filepath),
                      schema::required("content", &WriteFile::content)};
  }
};

struct EditFile {
  std::string filepath;
  std::string old_str;
  std::string new_str;

  static constexpr auto fields() {
    return std::tuple{schema::required("filepath", &EditFile::filepath),
                      schema::required("old_str", &EditFile::old_str), schema::required("new_str", &EditFile::new_str)};
  }
};

/// Reads and changes text files. Each result is bounded, and each failure leaves the file as it was.
class FileTools {
 public:
  explicit FileTools(PathMap paths) : paths_(std::move(paths)) {}

  [[nodiscard]] Result<std::string> read(const ReadFile& request) const;
  /// A text file that exists keeps its line endings, byte order mark and encoding, unless the content has a CR.
  /// One that is binary or UTF-16 is refused.
  Result<std::string> write(const WriteFile& request, const Deadline& deadline);
  Result<std::string> edit(const EditFile& request, const Deadline& deadline);

 private:
  [[nodiscard]] Result<std::string> load(const fs::path& path) const;
  /// Writes the file, and returns a warning if our changes have left it with a syntax error.
  Result<std::string> save(const fs::path& path, const std::optional<std::string>& before, const std::string& after,
                           const Deadline& deadline);

  PathMap paths_;
  std::set<fs::path> broken_;  ///< Files whose syntax our own changes broke.
};

}  // namespace smith::tools
