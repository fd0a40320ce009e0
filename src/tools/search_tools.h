#pragma once

#include <optional>

#include "base/deadline.h"
#include "schema/fields.h"
#include "tools/reply.h"
#include "tools/searcher.h"

/// What is shown of a result is bounded, and says how to get the rest. Finding nothing is not an error.
namespace smith::tools {

struct ListFiles {
  std::string directory;
  std::string pattern;

  static constexpr auto fields() {
    return std::tuple{schema::optional("directory", &ListFiles::directory),
                      schema::optional("pattern", &ListFiles::pattern)};
  }
};

struct SearchCode {
  std::string pattern;
  std::string file_pattern;
  std::string encoding;

  static constexpr auto fields() {
    return std::tuple{schema::required("pattern", &SearchCode::pattern),
                      schema::optional("file_pattern", &SearchCode::file_pattern),
                      schema::optional("encoding", &SearchCode::encoding)};
  }
};

struct FindReferences {
  std::string name;
  std::string filepath;
  std::optional<int64_t> line;

  static constexpr auto fields() {
    return std::tuple{schema::required("name", &FindReferences::name),
                      schema::optional("filepath", &FindReferences::filepath),
                      schema::optional("line", &FindReferences::line)};
  }
};

/// A folder's own entries or, with a pattern, the files that match it at any depth.
Result<Reply> list_files(Searcher& searcher, const ListFiles& request, const Deadline& deadline);

/// The pattern is a regular expression. One that is invalid or finds nothing is tried as plain text.
Result<Reply> search_code(Searcher& searcher, const SearchCode& request, const Deadline& deadline);

/// Finds the name as a whole word. `filepath` and `line` say where it is defined. That line is left out, and the hits
/// in that file come first.
Result<Reply> find_references(Searcher& searcher, const FindReferences& request, const Deadline& deadline);

}  // namespace smith::tools
