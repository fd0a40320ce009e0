#include "cli/selection_flags.h"

#include "base/text.h"

namespace smith::cli {

std::vector<std::string> listed_ids(std::string_view list) {
  std::vector<std::string> ids;
  for (const std::string_view id : split(list, ',')) {
    if (!trim(id).empty()) ids.emplace_back(trim(id));
  }
  return ids;
}

Result<eval::Selection> SelectionFlags::read() const {
  eval::Selection selection{listed_ids(join(ids, ",")), limit};
  // An empty variable in a script must not start the whole benchmark.
  if (!ids.empty() && selection.ids.empty()) return fail(Cause::input, "--ids names no task");
  if (!shard.empty()) selection.shard = SMITH_TRY(eval::Shard::parse(shard));
  return selection;
}

}  // namespace smith::cli
