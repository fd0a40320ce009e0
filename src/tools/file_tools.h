#pragma once

#include <optional>
#include <set>

#include "base/deadline.h"
#include "schema/fields.h"
#include "tools/path_map.h"
#include "tools/write_guards.h"

namespace smith::tools {

struct WriteFile {
  std::string filepath;
  std::string content;
  std::string encoding;

  static constexpr auto fields() {
    return std::tuple{schema::required("filepath", &WriteFile::filepath),
                      schema::required("content", &WriteFile::content),
                      schema::optional("encoding", &WriteFile::encoding)};
  }
};

struct EditFile {
  std::string filepath;
  std::string old_str;
  std::string new_str;
  bool replace_all = false;
  std::string encoding;

  static constexpr auto fields() {
    return std::tuple{schema::required("filepath", &EditFile::filepath),
                      schema::required("old_str", &EditFile::old_str), schema::required("new_str", &EditFile::new_str),
                      schema::optional("replace_all", &EditFile::replace_all),
                      schema::optional("encoding", &EditFile::encoding)};
  }
};

struct MoveFile {
  std::string source;
  std::string target;

  static constexpr auto fields() {
    return std::tuple{schema::required("source", &MoveFile::source), schema::required("target", &MoveFile::target)};
  }
};

/// Changes files. Each result is bounded, and each failure leaves the file as it was.
class FileTools {
 public:
  explicit FileTools(PathMap paths) : paths_(std::move(paths)) {}

  /// A text file that exists keeps its byte order mark and encoding, unless another is asked for, and its line endings,
  /// unless the content has a CRLF. A binary one is refused.
  Result<std::string> write(const WriteFile& request, const Deadline& deadline);
  Result<std::string> edit(const EditFile& request, const Deadline& deadline);
  /// Moves a file, a link or a folder to a path at which there is nothing yet.
  Result<std::string> move(const MoveFile& request, const Deadline& deadline);
  /// Notes bytes that another tool gave as Latin-1, so that no write stores that reading as UTF-8 unasked.
  void note_undecoded(std::string_view bytes) { latin1_.add(bytes); }

 private:
  /// Writes the file, and returns a warning if our changes have left it with a syntax error.
  Result<std::string> save(const fs::path& path, const std::optional<std::string>& before, const std::string& after,
                           const Deadline& deadline);

  PathMap paths_;
  std::set<fs::path> broken_;  ///< Files whose syntax our own changes broke.
  Latin1Lines latin1_;
};

}  // namespace smith::tools
