#include "report/document/patch_files.h"

#include <algorithm>
#include <charconv>
#include <vector>

#include "base/quoted_name.h"
#include "base/text.h"

namespace smith::report {
namespace {

/// A name with a control character keeps git's escapes.
std::string readable_name(std::string_view quoted) {
  const std::string name = unquoted_name(quoted);
  const bool is_readable = printable(name) == name && name.find_first_of("\t\n") == std::string::npos;
  return is_readable || !quoted.starts_with('"') ? name : std::string(quoted.substr(1, quoted.size() - 2));
}

}  // namespace

FileDiff take_file(std::string_view& patch) {
  const size_t next = patch.find("\ndiff --git ");
  const std::string_view whole = patch.substr(0, next == std::string_view::npos ? next : next + 1);
  patch.remove_prefix(whole.size());
  const size_t start = std::min(whole.find("\n@@ "), whole.size() - 1);
  FileDiff file{whole.substr(0, start + 1), whole.substr(start + 1)};
  for (size_t at = start; at < whole.size() - 1; at = whole.find('\n', at + 1)) {
    file.added += whole[at + 1] == '+' ? 1 : 0;
    file.removed += whole[at + 1] == '-' ? 1 : 0;
  }
  return file;
}

std::string path_in(std::string_view header) {
  const auto line_after = [&](std::string_view start) {
    const std::string_view rest = header.substr(std::min(header.find(start), header.size()));
    return rest.empty() ? rest : rest.substr(start.size(), rest.find('\n', 1) - start.size());
  };
  if (const std::string_view from = line_after("\nrename from "); !from.empty())
    return readable_name(from) + " → " + readable_name(line_after("\nrename to "));
  const std::string_view paths = line_after("diff --git ");
  return readable_name(paths.substr(0, paths.size() / 2)).erase(0, 2);
}

std::string kind_of_change(std::string_view header) {
  std::vector<std::string> kinds;
  if (contains(header, "\nnew file mode")) kinds.emplace_back("new");
  if (contains(header, "\ndeleted file mode")) kinds.emplace_back("deleted");
  if (contains(header, "\nnew mode")) kinds.emplace_back("mode");
  if (contains(header, " mode 120000\n")) kinds.emplace_back("link");
  if (contains(header, "\nGIT binary patch")) kinds.emplace_back("binary");
  return join(kinds, ", ");
}

uint64_t hunk_start(std::string_view header, char sign) {
  uint64_t number = 0;
  if (const size_t at = header.find(sign); at != std::string_view::npos)
    std::from_chars(header.data() + at + 1, header.data() + header.size(), number);
  return number;
}

}  // namespace smith::report
