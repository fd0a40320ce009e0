#pragma once

#include <optional>
#include <string>
#include <vector>

#include "http/client.h"
#include "llm/wire/keys.h"
#include "schema/json.h"

namespace smith::llm {

/// Why a request gave no reply. The kinds differ in what can be done about them.
struct Fault {
  enum class Kind {
    unreachable,    ///< The request was never sent.
    transient,      ///< The same request may work later.
    rate_limit,     ///< This key has hit a rate limit.
    exhausted,      ///< This key's credit or allowance is spent.
    bad_key,        ///< This key is refused.
    overflow,       ///< The conversation is too long. `limit` is the window, if the server named it.
    parameter,      ///< `parameter` is refused.
    cap_too_large,  ///< The output cap is more than the model allows. `limit` is a cap to try.
    malformed,      ///< What the model wrote was refused, by the server or by us.
    fatal,          ///< This model will not answer this request.
    deadline,       ///< The request's deadline passed.
  };

  Kind kind = Kind::fatal;
  std::string message;
  std::optional<Seconds> wait;
  std::string parameter;
  std::optional<int64_t> limit;
  std::string failed_generation;  ///< What the model wrote, where the server sent that with its refusal.
};

/// The `parameter` of a fault that refuses the system message.
inline constexpr std::string_view kSystemRole = "system role";
/// Those of faults that refuse other parts of the conversation.
inline constexpr std::string_view kTools = "tools";
inline constexpr std::string_view kToolName = "the tool's name";
inline constexpr std::string_view kImages = "images";
inline constexpr std::string_view kAnyImage = "any image";
inline constexpr std::string_view kManyImages = "so many images";  ///< `limit` is a number to try.
inline constexpr std::string_view kLargeImages = "so many bytes of images";
inline constexpr std::string_view kSignedReasoning = "signed reasoning";
inline constexpr std::string_view kAnyReasoning = "earlier reasoning";
inline constexpr std::string_view kOllamaRepeatError = "token repeat limit reached";

/// The parts of a request that a server may refuse.
struct Sent {
  int64_t cap = 0;
  std::string cap_field;
  std::vector<std::string> optional_fields;
  bool has_stop = false;
  bool has_system_role = false;
  bool streams = false;
  bool has_tools = false;
  bool has_reasoning = false;
  std::vector<std::string> images;  ///< Their files.
  size_t image_bytes = 0;
};

/// Classifies an error in any provider's shape. `body` is the response's JSON, or its text as a string if it was not
/// JSON. If the status is 200, the code in the body is used instead.
Fault classify(int status, const http::Headers& headers, const Json& body, const Sent& sent, const Redactor& redact);

}  // namespace smith::llm
