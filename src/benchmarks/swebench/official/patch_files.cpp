#include "benchmarks/swebench/official/patch_files.h"

#include <utility>

#include "base/text.h"
#include "benchmarks/swebench/official/words.h"

namespace smith::swebench {
namespace {

/// Git puts an unusual name in quotes, with C's escapes.
std::string unquoted_name(std::string_view name) {
  if (!name.starts_with('"')) return std::string(trim_end(before(name, "\t")));
  std::string plain;
  for (size_t at = 1; at < name.size() && name[at] != '"'; ++at) {
    if (name[at] != '\\' || at + 1 == name.size()) {
      plain += name[at];
    } else if (const std::string_view octal = name.substr(at + 1, 3);
               octal.size() == 3 && octal.find_first_not_of("01234567") == std::string_view::npos) {
      plain += static_cast<char>((octal[0] - '0') * 64 + (octal[1] - '0') * 8 + (octal[2] - '0'));
      at += 3;
    } else {
      const char escaped = name[++at];
      plain += escaped == 't' ? '\t' : escaped == 'n' ? '\n' : escaped;
    }
  }
  return plain;
}

std::string path_in_header(std::string_view name) {
  const std::string path = unquoted_name(name);
  return path == "/dev/null" ? "" : path.substr(path.find('/') + 1);
}

/// Reads the path from "a/x b/x", the only place where a diff names an empty or binary file.
PatchedFile named_by_git_header(std::string_view names) {
  const size_t gap = names.ends_with('"') ? names.rfind(" \"") : names.rfind(" b/");
  const size_t divide = gap != std::string_view::npos ? gap : names.rfind(' ');
  return {path_in_header(names.substr(0, divide)), path_in_header(names.substr(divide + 1)), {}};
}

}  // namespace

std::vector<PatchedFile> patched_files(std::string_view patch) {
  std::vector<PatchedFile> files;
  bool in_git_header = false;
  std::string_view previous;
  const auto begin_file = [&](PatchedFile file, std::string_view first_line) {
    file.text = patch.substr(static_cast<size_t>(first_line.data() - patch.data()));
    if (!files.empty()) files.back().text.remove_suffix(file.text.size());
    files.push_back(std::move(file));
  };
  for_each_line(patch, [&](std::string_view line) {
    if (line.starts_with("diff --git ")) {
      begin_file(named_by_git_header(trim_end(line.substr(11))), line);
      in_git_header = true;
    } else if (line.starts_with("+++ ") && previous.starts_with("--- ")) {
      if (!std::exchange(in_git_header, false)) begin_file({}, previous);
      files.back().before = path_in_header(previous.substr(4));
      files.back().after = path_in_header(line.substr(4));
    } else if (in_git_header) {
      if (line.starts_with("new file mode") || line.starts_with("copy from ")) files.back().before.clear();
      if (line.starts_with("deleted file mode")) files.back().after.clear();
      if (line.starts_with("rename to ")) files.back().after = unquoted_name(line.substr(10));
      if (line.starts_with("copy to ")) files.back().after = unquoted_name(line.substr(8));
    }
    previous = line;
  });
  return files;
}

}  // namespace smith::swebench
