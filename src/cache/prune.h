#pragma once

#include <functional>
#include <optional>

#include "cache/items.h"

namespace smith::cache {

struct PruneRequest {
  std::vector<std::string> names;  ///< Names of items, or of whole kinds.
  std::optional<double> older_than_days;
  bool dry_run = false;
};

/// Removes the items that are named and not in use. If a name matches nothing, nothing is removed. With no names, it
/// removes what crashes have left behind. `say` gets a sentence for each thing that it does.
Result<> prune(const PruneRequest& request, const images::Cache& images,
               const std::function<void(std::string_view)>& say, const Deadline& deadline);

}  // namespace smith::cache
