#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "rpc/line_reader.h"
#include "rpc/message.h"
#include "rpc/open_requests.h"
#include "rpc/worker_pool.h"

namespace smith::rpc {

/// How much the other side may send while we wait for one response.
inline constexpr size_t kMaxBytesBeforeResponse = 2 * kMaxMessageBytes;

/// The `Error::code` of a call that failed because the other side has gone.
inline constexpr int kConnectionClosed = EPIPE;

/// One end of a JSON-RPC connection with one message per line. Either end may send requests and notifications.
///
/// A peer is driven in one of two ways. The program must ignore SIGPIPE in both.
/// - One thread runs `serve`, which reads all the time. From then on any thread may `call` and `notify`, including a
///   handler that runs in a queue.
/// - Without `serve`, only one thread uses the peer. `call` then reads while it waits, and runs the handlers itself.
class Peer {
 public:
  /// The caller owns these descriptors.
  struct Streams {
    int input = -1;
    int output = -1;  ///< It may be the same socket as `input`. Without `serve`, a pipe must be non-blocking.
    int exited = -1;  ///< Optional: becomes readable when the other process exits, even if `input` stays open.
    int log = -1;     ///< Optional: the other process's standard error.
    std::function<bool()> read_log;  ///< Called when `log` is readable. It returns false at the end of the log.
  };

  /// What a protocol adds to JSON-RPC. Only `on_request` is required.
  struct Protocol {
    /// Returns the whole response. The deadline comes when the request is cancelled or the connection ends.
    std::function<Json(Peer& peer, const Message& request, const Deadline& deadline)> on_request;
    std::function<void(const Message& notification)> on_notification;
    /// Names the `WorkerPool` queue in which `serve` runs a request. A request without one runs on the reading thread,
    /// so it must be quick, cannot be cancelled and must not `call`.
    std::function<std::optional<std::string>(const Message& request)> queue_of;
    /// For a request that has a queue. The first runs on the reading thread, as the request joins its queue. The second
    /// runs in that queue, once the response is sent.
    std::function<void(const Message& request)> on_queued;
    std::function<void(const Message& request, const Json& response)> on_responded;
    /// The notification that cancels a request of ours, if it can be cancelled.
    std::function<std::optional<Message>(const Message& request)> cancellation_of;
    /// The id of the request that a notification cancels, or null.
    std::function<Json(const Message& notification)> cancelled_id;
  };

  Peer(Streams streams, Protocol protocol) : streams_(std::move(streams)), protocol_(std::move(protocol)) {}
  /// Cancels the handlers that are still running, and waits for them.
  ~Peer() { stopped_.request(); }

  /// Sends a request under a new id and waits for its response. If it gives up, it cancels the request.
  Result<Message> call(Message request, const Deadline& deadline);
  void notify(const Message& notification) { send(notification.to_json()); }

  /// Handles messages until the input ends or `until` comes. At the end of the input, handlers get a few seconds to
  /// finish, unless nobody is left to read. They are then cancelled, and their requests get an error.
  Result<> serve(const Deadline& until);

 private:
  struct PendingCall {
    std::optional<Message> response;
    Cancellation answered;
  };

  void send(const Json& message);
  void flush();
  Result<size_t> receive(const Deadline& deadline);
  Result<Message> read_response(const Json& id, const Deadline& deadline);
  Result<Message> wait_for_response(const Message& request, const Deadline& deadline);
  void dispatch(Message message);
  void enqueue(const std::string& queue, Message request);
  void wait_for_handlers();

  Streams streams_;
  Protocol protocol_;
  LineReader lines_{kMaxMessageBytes};
  std::atomic<bool> serving_ = false;
  Cancellation input_ended_;
  Cancellation grace_ended_;
  Cancellation stopped_;
  Deadline until_;

  std::mutex writing_;
  std::string unsent_;  ///< Only without `serve`.

  std::atomic<int64_t> last_id_ = 0;
  std::mutex calls_mutex_;
  std::map<Json, PendingCall*> calls_;  ///< Only with `serve`.

  std::atomic<size_t> unanswered_ = 0;
  OpenRequests open_requests_;
  WorkerPool workers_;  // Last, because its jobs use the other members.
};

}  // namespace smith::rpc
