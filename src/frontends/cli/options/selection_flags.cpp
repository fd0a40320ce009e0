#include "frontends/cli/options/selection_flags.h"

#include "base/text.h"
#include "base/text_file.h"

namespace smith::cli {
namespace {

/// The list may be a file's text, as in --ids "$(cat ids.txt)".
Result<std::vector<std::string>> listed_ids(const std::string& typed) {
  const std::string list = replace_all(SMITH_TRY(decode_text(typed, typed.size()).context("--ids")), "\n", ",");
  std::vector<std::string> ids;
  for (const std::string_view id : split(list, ',')) {
    if (!trim(id).empty()) ids.emplace_back(trim(id));
  }
  return ids;
}

}  // namespace

Result<eval::Selection> SelectionFlags::read() const {
  eval::Selection selection{.limit = limit};
  selection.ids = SMITH_TRY(listed_ids(join(ids, ",")));
  // An empty variable in a script must not start the whole benchmark.
  if (!ids.empty() && selection.ids.empty()) return fail(Cause::input, "--ids names no task");
  if (!shard.empty()) selection.shard = SMITH_TRY(eval::Shard::parse(shard));
  return selection;
}

}  // namespace smith::cli
