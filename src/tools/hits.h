#pragma once

#include <functional>

#include "tools/reply.h"
#include "tools/searcher.h"

namespace smith::tools {

/// Puts source before tests, and tests before prose, and otherwise keeps the order.
void rank_hits(std::vector<Hit>& hits);

/// What follows `/testbed/path:N ` in a result. By default it is the hit's line.
using HitLabel = std::function<std::string(const Hit& hit)>;

/// A line for each hit, and the field `hits`. Shown are the first ones, where the rest are, and `advice` on how to see
/// them. With no hits, `advice` is the whole text.
Reply reply_of_hits(const PathMap& paths, const Matches& matches, std::string_view advice, const HitLabel& label = {});

/// A line that names the files which were read as Latin-1. Empty if there are none.
std::string undeclared_note(const PathMap& paths, const std::set<std::string>& files);

}  // namespace smith::tools
