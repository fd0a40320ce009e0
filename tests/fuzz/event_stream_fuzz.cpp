// An event stream gives the same events however it is split. The first byte is the size of the pieces.

#include <cstdlib>

#include "http/event_stream.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using smith::http::EventParser;
  if (size == 0) return 0;
  const size_t piece = data[0] % 16 + 1;
  const std::string_view stream(reinterpret_cast<const char*>(data) + 1, size - 1);
  constexpr size_t kLimit = 256;

  EventParser whole(kLimit);
  const auto expected = whole.feed(stream);
  EventParser pieces(kLimit);
  std::vector<smith::http::Event> found;
  for (size_t at = 0; at < stream.size(); at += piece) {
    const auto events = pieces.feed(stream.substr(at, piece));
    if (!events && expected) std::abort();
    if (!events) return 0;
    found.insert(found.end(), events->begin(), events->end());
  }
  if (!expected || found != *expected || pieces.last_id() != whole.last_id()) std::abort();
  return 0;
}
