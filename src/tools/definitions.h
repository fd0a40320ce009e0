#pragma once

#include "base/deadline.h"
#include "schema/fields.h"
#include "tools/reply.h"
#include "tools/searcher.h"

namespace smith::tools {

struct FindDefinition {
  std::string name;

  static constexpr auto fields() { return std::tuple{schema::required("name", &FindDefinition::name)}; }
};

/// Where a name, or `Class.name`, is defined in any language that ctags knows, with its scope and its last line.
/// Variables count only where nothing else has the name. Up to three matches come with the start of their bodies.
Result<Reply> find_definition(Searcher& searcher, const FindDefinition& request, const Deadline& deadline);

}  // namespace smith::tools
