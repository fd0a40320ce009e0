#pragma once

#include <optional>
#include <string>
#include <vector>

#include "http/client.h"
#include "llm/wire/keys.h"
#include "schema/json.h"

namespace smith::llm {

/// Why a request gave no reply, sorted by what can be done about it.
struct Fault {
  enum class Kind {
    unreachable,    ///< The request never left.
    transient,      ///< The same request may work later.
    rate_limit,     ///< This key must rest.
    exhausted,      ///< This key's credit or allowance is spent.
    bad_key,        ///< This key is refused.
    overflow,       ///< The conversation is too long. `limit` is the window, if the server named it.
    parameter,      ///< `parameter` is refused.
    cap_too_large,  ///< The model cannot write so much. `limit` is a cap to try.
    malformed,      ///< What the model wrote was refused, by the server or by us.
    fatal,          ///< This model will not answer this request.
    deadline,       ///< The request's own deadline came.
  };

  Kind kind = Kind::fatal;
  std::string message;
  std::optional<Seconds> wait;
  std::string parameter;
  std::optional<int64_t> limit;
};

/// What was sent, as far as a refusal may be about it.
struct Sent {
  int64_t cap = 0;
  std::string cap_field;
  std::vector<std::string> optional_fields;
  bool has_stop = false;
};

/// Reads an error in any provider's shape. `body` is its JSON, or a string where it was none. Under status 200, the
/// body's own code counts.
Fault classify(int status, const http::Headers& headers, const Json& body, const Sent& sent, const Redactor& redact);

}  // namespace smith::llm
