#pragma once

#include "schema/codec.h"

namespace smith::schema {

/// Refuses a stored object whose `format_version` is above `newest`. One with none is left to its reader.
inline Result<> check_not_newer(const Json& stored, int newest) {
  const Json& version = member(stored, "format_version");
  if (!version.is_number() || version <= newest) return {};
  return fail(Cause::input, "it has format_version {}, and this smith reads up to {}: use a newer one",
              to_text(version), newest);
}

}  // namespace smith::schema
