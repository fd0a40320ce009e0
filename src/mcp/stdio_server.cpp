#include "mcp/stdio_server.h"

#include "rpc/peer.h"

namespace smith::mcp {

Result<> serve(const Server& server, int input, int output, const Deadline& until, const QueueOf& queue_of) {
  const auto answer = [&](rpc::Peer& peer, const Message& request, const Deadline& deadline) {
    return server.answer(request, {.deadline = deadline, .session = "stdio"}, [&](const Message& notification) {
      if (!deadline.cancelled()) peer.notify(notification);
    });
  };
  const auto choose_queue = [&](const Message& request) -> std::optional<std::string> {
    if (!runs_handler(request)) return {};
    return queue_of ? queue_of(request) : "";
  };
  rpc::Peer peer({input, output}, {.on_request = answer, .queue_of = choose_queue, .cancelled_id = cancelled_id});
  return peer.serve(until);
}

}  // namespace smith::mcp
