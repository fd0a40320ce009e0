#pragma once

#include <optional>

#include "base/deadline.h"
#include "schema/fields.h"
#include "tools/encoded_file.h"
#include "tools/path_map.h"
#include "tools/reply.h"

namespace smith::tools {

struct ReadFile {
  std::string filepath;
  std::optional<int64_t> start_line;
  std::optional<int64_t> end_line;
  std::string encoding;

  static constexpr auto fields() {
    return std::tuple{
        schema::required("filepath", &ReadFile::filepath), schema::optional("start_line", &ReadFile::start_line),
        schema::optional("end_line", &ReadFile::end_line), schema::optional("encoding", &ReadFile::encoding)};
  }
};

/// Numbered lines, and the field `text`. A PNG, JPEG, GIF or WebP file is given as a picture.
Result<Reply> read_lines(const PathMap& paths, const ReadFile& request, const Deadline& deadline);

/// Reads a text file. Errors name it as the model knows it.
Result<EncodedFile> load_text(const PathMap& paths, const fs::path& path, const std::string& encoding,
                              const Deadline& deadline);

/// "12: text" for the line at `index`, cut short if it is long.
std::string numbered(const std::vector<std::string_view>& lines, size_t index);

}  // namespace smith::tools
