#pragma once

#include <optional>
#include <string>

#include "llm/wire/provider.h"

/// The routes at which providers count a request's input tokens without answering it.
namespace smith::llm {

struct CountRequest {
  std::string path;  ///< From the server's root.
  Json body;
};

/// The request that counts the input of `body`, if the provider has a route for that. `base_path` is its base URL's.
std::optional<CountRequest> count_request_for(const Provider& provider, const std::string& base_path, const Json& body);

/// The count in such a route's answer.
std::optional<int64_t> count_in_answer(const Json& answer);

}  // namespace smith::llm
