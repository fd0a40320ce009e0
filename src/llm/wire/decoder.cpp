#include "llm/wire/decoder.h"

#include "base/text.h"
#include "llm/wire/finish_reason.h"

namespace smith::llm {

Result<> Decoder::feed(std::string_view bytes) {
  if (framing_ == Framing::unknown) {
    // Some servers send blank lines while they work. The other three bytes are the UTF-8 byte order mark.
    const size_t start = bytes.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
    if (start == std::string_view::npos) return {};
    bytes.remove_prefix(start);
    framing_ = !contains("{[<", bytes.substr(0, 1)) ? Framing::events
               : api_ == Api::ollama                ? Framing::lines
                                                    : Framing::whole;
  }
  if (partial_.ended) return {};
  if (framing_ == Framing::events) return feed_events(bytes);
  if (framing_ == Framing::lines) SMITH_TRY(feed_lines(bytes));
  if (framing_ == Framing::whole) pending_ += bytes;
  if (pending_.size() > kMaxReplyBytes) return fail(Cause::input, "a message of over {} bytes", kMaxReplyBytes);
  return {};
}

Result<> Decoder::feed_events(std::string_view bytes) {
  const std::vector<http::Event> events = SMITH_TRY(events_.feed(bytes));
  for (const http::Event& event : events) {
    if (event.type != "ping") SMITH_TRY(take(event.data));
  }
  return {};
}

Result<> Decoder::feed_lines(std::string_view bytes) {
  for (size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos; bytes.remove_prefix(end + 1)) {
    pending_ += bytes.substr(0, end);
    SMITH_TRY(take(std::exchange(pending_, {})));
  }
  pending_ += bytes;
  return {};
}

Result<> Decoder::finish() { return take(std::exchange(pending_, {})); }

void Decoder::end_response() {
  partial_.ended = true;
  // Some servers never send a finish reason. Ollama does, unless it has aborted the reply.
  if (partial_.finish.empty() && partial_.error.is_null() && partial_.output_bytes() > 0 && !partial_.cuts_prompts)
    partial_.finish = kUnstatedFinish;
}

Result<> Decoder::take(std::string_view text) {
  text = trim(text);
  if (text == "[DONE]") end_response();
  if (partial_.ended || text.empty()) return {};
  const Result<Json> parsed = parse_json(join_surrogates_(valid_utf8(text)));
  // The parser's own message quotes a piece of the text, which could be a piece of a key.
  if (!parsed)
    return fail(Cause::input, "{}", text.starts_with('<') ? "a web page" : "a message that is not valid JSON");
  const Json& message = parsed->is_array() && !parsed->empty() ? parsed->front() : *parsed;

  wire_of(api_).take(message, partial_);
  const Json& error = member(message, "error");
  if (!string_member(message, "error").empty() || (error.is_structured() && !error.empty())) partial_.error = message;
  // Ollama counts no tokens for a reply that it has aborted.
  const bool is_whole = framing_ == Framing::whole && member(member(message, "usage"), "prompt_tokens") != 0;
  if (partial_.ended || is_whole || !partial_.error.is_null()) end_response();
  if (partial_.output_bytes() > kMaxReplyBytes) return fail(Cause::input, "a reply of over {} bytes", kMaxReplyBytes);
  on_message_();
  return {};
}

}  // namespace smith::llm
