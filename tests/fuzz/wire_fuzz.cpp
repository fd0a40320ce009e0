// Any response, in any of the four formats, gives a result with its usage and without the key. The first three bytes
// choose the format, the status and the size of the pieces.

#include <array>
#include <cstdlib>

#include "base/text.h"
#include "llm/wire/response_reader.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace smith;
  if (size < 3) return 0;
  constexpr std::array kStatuses{200, 200, 200, 200, 302, 400, 402, 429, 500};
  const std::string key = "sk-0123456789";
  const size_t piece = data[2] + 1;
  const std::string_view body(reinterpret_cast<const char*>(data) + 3, size - 3);

  std::string heard;
  llm::ResponseReader reader({.api = static_cast<llm::Api>(data[0] % 4),
                              .sent = {1000, "max_tokens", {"temperature", "stop"}, true},
                              .max_input_tokens = 100,
                              .keys = {{"KEY", key}}},
                             kStatuses[data[1] % kStatuses.size()], {{"Retry-After", std::string(body.substr(0, 40))}},
                             [&](std::string_view text) {
                               if (valid_utf8(text) != text) std::abort();
                               heard += text;
                               return true;
                             });
  for (size_t at = 0; at < body.size() && reader.wants_more(); at += piece) reader.feed(body.substr(at, piece));
  const llm::Response received = reader.finish();

  if (received.counts.input.value() < 0 || received.counts.output.value() < 0) std::abort();
  const std::string said =
      received.reply ? to_text(write_reply_items(received.reply->items)) : received.reply.error().message;
  if (contains(said, key)) std::abort();
  if (!received.reply) return 0;
  std::string text;
  for (const item::Text& each : items_of<item::Text>(received.reply->items)) text += each.text;
  if (!text.empty() && !text.starts_with(heard)) std::abort();
  return 0;
}
