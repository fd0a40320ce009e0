// A request that the proxy writes anew reads back as the same request.

#include <cstdlib>

#include "proxy/request_head.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using smith::proxy::RequestHead;
  const auto head = RequestHead::parse({reinterpret_cast<const char*>(data), size});
  if (!head || head->is_connect()) return 0;
  const std::string text = head->text(RequestHead::Form::for_proxy);
  const auto again = RequestHead::parse(text);
  if (!again || again->target != head->target || again->text(RequestHead::Form::for_proxy) != text) std::abort();
  return 0;
}
