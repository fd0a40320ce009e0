#include "workspace/diff/changes.h"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "base/text.h"

namespace smith::workspace::diff {

std::string encode_path(std::string_view path) {
  if (std::ranges::all_of(path, [](char c) { return c >= ' ' && c <= '~' && c != '%'; })) return std::string(path);
  const bool is_text = printable(path) == path;
  std::string text;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool escapes = c == '%' || byte < 0x20 || (byte >= 0x7F && !is_text);
    text += escapes ? fmt::format("%{:02X}", byte) : std::string(1, c);
  }
  return text;
}

std::string decode_path(std::string_view text) {
  std::string path;
  for (size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '%' && at + 2 < text.size()) {
      std::from_chars(text.data() + at + 1, text.data() + at + 3, byte, 16);
      at += 2;
    }
    path += static_cast<char>(byte);
  }
  return path;
}

Result<> write_path_list(const fs::path& file, const std::set<std::string>& paths) {
  std::string lines;
  for (const std::string& path : paths) lines += encode_path(path) + "\n";
  return write_file(file, lines);
}

std::set<std::string> read_path_list(const fs::path& file) {
  const std::string lines = read_file(file, 256 << 20).value_or("");
  std::set<std::string> paths;
  for (const std::string_view line : split_lines(lines)) paths.insert(decode_path(line));
  return paths;
}

bool is_patchable(std::string_view path) {
  return path.find('\0') == std::string_view::npos && std::ranges::none_of(split(path, '/'), [](std::string_view name) {
           return name.empty() || name == "." || name == ".." || to_lower(name) == ".git";
         });
}

}  // namespace smith::workspace::diff
