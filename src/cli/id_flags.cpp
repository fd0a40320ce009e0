#include "cli/id_flags.h"

#include "base/text.h"

namespace smith::cli {

std::vector<std::string> listed_ids(std::string_view list) {
  std::vector<std::string> ids;
  for (const std::string_view id : split(list, ',')) {
    if (!trim(id).empty()) ids.emplace_back(trim(id));
  }
  return ids;
}

Result<std::vector<std::string>> ids_from_flags(const std::vector<std::string>& lists) {
  std::vector<std::string> ids = listed_ids(join(lists, ","));
  // An empty variable in a script must not start the whole benchmark.
  if (!lists.empty() && ids.empty()) return fail(Cause::input, "--ids names no task");
  return ids;
}

}  // namespace smith::cli
