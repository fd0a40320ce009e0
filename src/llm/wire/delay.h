#pragma once

#include <optional>

#include "http/client.h"
#include "schema/json.h"

namespace smith::llm {

/// How long a server asks us to wait: in its headers, in its `error` object, or in that error's lower-case `wording`.
std::optional<Seconds> stated_delay(const http::Headers& headers, const Json& error, std::string_view wording);

/// How long until the exhausted rate limits are reset.
std::optional<Seconds> time_to_reset(const http::Headers& headers, const Json& error);

}  // namespace smith::llm
