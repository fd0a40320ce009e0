#pragma once

#include <functional>

#include "http/event_stream.h"
#include "llm/wire/surrogates.h"
#include "llm/wire/wire.h"

namespace smith::llm {

inline constexpr size_t kMaxReplyBytes = 8 << 20;

/// Decodes a successful response's body into a `PartialResponse`, in whatever pieces it arrives. The body may be an
/// event stream, JSON Lines or one JSON value. The form is detected from the bytes, because servers send wrong content
/// types, and some do not stream when asked to.
class Decoder {
 public:
  /// `on_message` is called after each message has been added to the partial response.
  Decoder(Api api, std::function<void()> on_message) : api_(api), on_message_(std::move(on_message)) {}

  /// Fails on a message that is not JSON or is too long. What follows the end of the response is ignored.
  Result<> feed(std::string_view bytes);
  /// Decodes whatever is still buffered when the body ends.
  Result<> finish();

  [[nodiscard]] const PartialResponse& partial() const { return partial_; }

 private:
  enum class Framing { unknown, events, lines, whole };

  Result<> feed_events(std::string_view bytes);
  Result<> feed_lines(std::string_view bytes);
  Result<> take(std::string_view text);
  void end_response();

  Api api_;
  std::function<void()> on_message_;
  Framing framing_ = Framing::unknown;
  http::EventParser events_{kMaxReplyBytes};
  std::string pending_;
  SurrogateJoiner join_surrogates_;
  PartialResponse partial_;
};

}  // namespace smith::llm
