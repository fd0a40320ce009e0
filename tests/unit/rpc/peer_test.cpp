#include "rpc/peer.h"

#include <future>

#include <gmock/gmock.h>

#include "base/io.h"
#include "support/results.h"

namespace smith::testing {
namespace {

using rpc::Message;
using rpc::Peer;

/// Two peers with the same small protocol. `near` is driven by the test, and `far` serves on a thread.
class TwoPeers : public ::testing::Test {
 protected:
  ~TwoPeers() override { finished.request(); }

  /// "echo" returns its parameters, "relay" sends the request in its parameters back to the caller, and "hang" waits
  /// to be cancelled.
  Json answer(Peer& peer, const Message& request, const Deadline& deadline) {
    if (request.method == "relay") {
      const Message inner{.method = string_member(request.params, "method"),
                          .params = member(request.params, "params")};
      const Result<Message> response = peer.call(inner, deadline);
      if (response) return rpc::result_response(request.id, response->result);
      return rpc::error_response(request.id, rpc::kInternalError, response.error().message);
    }
    if (request.method == "hang") {
      hanging.request();
      ignore(deadline.sleep(Seconds(600)));
      hang_ended.request();
    }
    return rpc::result_response(request.id, request.params);
  }

  Peer::Protocol protocol() {
    return {.on_request = std::bind_front(&TwoPeers::answer, this),
            .on_notification =
                [this](const Message& notification) {
                  if (notification.method == "note") noted.request();
                },
            .queue_of = [](const Message& request) { return to_text(request.id); },
            .cancellation_of = [](const Message& request) { return Message{{}, "stop", {{"id", request.id}}}; },
            .cancelled_id = [](const Message& notification) { return member(notification.params, "id"); }};
  }

  std::jthread serve(Peer& peer) {
    return std::jthread([this, &peer] { ignore(peer.serve(patience.or_when(finished))); });
  }

  /// Starts `near.serve`, and returns once it is reading.
  void serve_near() {
    near_thread = serve(near);
    must(write_all(sockets.theirs.get(), "{\"jsonrpc\":\"2.0\",\"method\":\"note\"}\n", patience));
    must(patience.wait(noted.fd(), POLLIN));
  }

  static Message relay(const Message& inner) {
    return {{}, "relay", {{"method", inner.method}, {"params", inner.params}}};
  }

  Deadline patience = Deadline::after(Seconds(120));
  Cancellation finished, hanging, hang_ended, noted;
  SocketPair sockets = must(make_socket_pair());
  Peer near{{sockets.ours.get(), sockets.ours.get()}, protocol()};
  Peer far{{sockets.theirs.get(), sockets.theirs.get()}, protocol()};
  std::jthread far_thread = serve(far);
  std::jthread near_thread;
};

TEST_F(TwoPeers, ACallerAnswersRequestsWhileItWaits) {
  const Json params = {{"text", std::string(1 << 20, 'x')}};
  EXPECT_EQ(must(near.call(relay({{}, "echo", params}), patience)).result, params);
}

TEST_F(TwoPeers, DeliversANotification) {
  near.notify({.method = "note"});
  EXPECT_TRUE(patience.wait(noted.fd(), POLLIN));
}

TEST_F(TwoPeers, ConcurrentCallsInBothDirectionsGetTheirOwnResponses) {
  serve_near();
  std::vector<std::future<Json>> results;
  for (int number = 0; number < 6; ++number) {
    results.push_back(std::async(std::launch::async, [this, number] {
      return must(near.call(relay(relay({{}, "echo", {{"number", number}}})), patience)).result;
    }));
  }
  for (int number = 0; number < 6; ++number) EXPECT_EQ(results[number].get()["number"], number);
}

TEST_F(TwoPeers, ACancellationTravelsThereAndBack) {
  serve_near();
  EXPECT_EQ(error_of(near.call(relay({{}, "hang"}), patience.or_when(hanging))).cause, Cause::cancelled);
  EXPECT_TRUE(patience.wait(hang_ended.fd(), POLLIN));
  EXPECT_EQ(must(near.call({{}, "echo", {{"after", true}}}, patience)).result["after"], true);
}

TEST_F(TwoPeers, APendingCallFailsWhenTheInputEnds) {
  serve_near();
  auto response = std::async(std::launch::async, [this] { return near.call({{}, "hang"}, patience); });
  must(patience.wait(hanging.fd(), POLLIN));
  ::shutdown(sockets.theirs.get(), SHUT_WR);
  EXPECT_EQ(error_of(response.get()).code, rpc::kConnectionClosed);
}

}  // namespace
}  // namespace smith::testing
