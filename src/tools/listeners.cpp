#include "tools/listeners.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <charconv>
#include <string_view>
#include <vector>

#include "sandbox/jail/wire.h"

namespace smith::tools {

Result<> hand_out_listeners(std::span<char*> ports) {
  const Fd link(3);
  std::vector<Fd> listeners;
  std::vector<int> numbers;
  for (const std::string_view text : ports) {
    uint16_t port = 0;
    std::from_chars(text.begin(), text.end(), port);
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int listener = listeners.emplace_back(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)).get();
    if (listener < 0 || ::bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        ::listen(listener, SOMAXCONN) != 0)
      return fail_errno("cannot listen on port {}", text);
    numbers.push_back(listener);
  }
  return jail::send_descriptors(link.get(), numbers);
}

}  // namespace smith::tools
