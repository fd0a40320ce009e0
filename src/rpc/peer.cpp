#include "rpc/peer.h"

#include <array>

#include "base/io.h"
#include "base/text.h"

namespace smith::rpc {
namespace {

/// This lets `printf ... | server` get its responses, although the input ends at once.
constexpr Seconds kGraceAtEnd{3};

tl::unexpected<Error> connection_closed() {
  return fail(Error{Cause::system, "it closed the connection", kConnectionClosed});
}

}  // namespace

Result<Message> Peer::call(Message request, const Deadline& deadline) {
  SMITH_TRY(deadline.check());
  request.id = ++last_id_;
  if (!serving_) send(request.to_json());
  Result<Message> response = serving_ ? wait_for_response(request, deadline) : read_response(request.id, deadline);
  if (!response && protocol_.cancellation_of) {
    if (const std::optional<Message> cancellation = protocol_.cancellation_of(request)) notify(*cancellation);
  }
  return response;
}

Result<> Peer::serve(const Deadline& until) {
  until_ = until.or_when(stopped_);
  serving_ = true;
  Result<size_t> count = size_t{1};
  while (count && *count > 0) {
    count = receive(until_);
    while (const auto line = lines_.next()) {
      if (!*line) {
        send(error_response({}, kInvalidRequest, line->error().message));
      } else if (auto message = parse_message(**line)) {
        dispatch(std::move(*message));
      } else {
        send(message.error().response);
      }
    }
  }
  input_ended_.request();
  if (stopped_.requested()) return {};
  if (!count) return fail(count.error());
  wait_for_handlers();
  grace_ended_.request();
  wait_for_handlers();  // Those that were still running now answer that they were stopped.
  return {};
}

/// With `serve`, a sender waits until the other side has read its message. Without it, the one thread must stay free
/// to read, so what cannot be written now is kept for `receive` to write.
void Peer::send(const Json& message) {
  const std::string line = to_text(message) + '\n';
  if (serving_) {
    const std::scoped_lock lock(writing_);
    if (!write_all(streams_.output, line, until_)) stopped_.request();
  } else {
    unsent_ += line;
    flush();
  }
}

void Peer::flush() {
  ssize_t count = ::send(streams_.output, unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count < 0 && errno == ENOTSOCK) count = ::write(streams_.output, unsent_.data(), unsent_.size());
  if (count >= 0) unsent_.erase(0, static_cast<size_t>(count));
  // If the other side has gone, we learn that from the end of the input, after reading what it last wrote.
  if (count < 0 && errno != EAGAIN && errno != EINTR) unsent_.clear();
}

/// Waits for more input and returns the number of bytes, which is 0 once the other side has gone.
Result<size_t> Peer::receive(const Deadline& deadline) {
  while (true) {
    std::array<pollfd, 4> fds{{{streams_.input, POLLIN, 0},
                               {unsent_.empty() ? -1 : streams_.output, POLLOUT, 0},
                               {streams_.log, POLLIN, 0},
                               {streams_.exited, POLLIN, 0}}};
    SMITH_TRY(deadline.wait(fds));
    if (fds[1].revents != 0) flush();
    if (fds[2].revents != 0 && !streams_.read_log()) streams_.log = -1;
    if (fds[0].revents != 0) return lines_.fill(streams_.input, deadline);
    if (fds[3].revents != 0) return size_t{0};
  }
}

/// Without `serve`: handles the input on this thread, up to the response.
Result<Message> Peer::read_response(const Json& id, const Deadline& deadline) {
  for (size_t received = 0; received <= kMaxBytesBeforeResponse;) {
    const size_t count = SMITH_TRY(receive(deadline));
    received += count;
    while (auto line = lines_.next()) {
      if (!*line) return fail(line->error());
      // Many servers print banners and logs to their standard output, although they should not.
      if (!trim(**line).starts_with('{') || !contains(**line, "\"jsonrpc\"")) continue;
      auto message = parse_message(**line);
      if (!message) return fail(Cause::input, "it sent a bad message: {}", message.error().reason());
      // An error without an id is about a request that could not be parsed, and ours is the only one.
      if (message->is_response() && (message->id == id || message->id.is_null())) return std::move(*message);
      // A side that sends requests and never reads the responses must not fill our memory.
      if (unsent_.size() < kMaxMessageBytes) dispatch(std::move(*message));
    }
    if (count == 0) return connection_closed();
  }
  return fail(Cause::input, "it sent over {} with no answer", format_bytes(kMaxBytesBeforeResponse));
}

/// With `serve`: sends the request, and waits for the reading thread to hand over the response.
Result<Message> Peer::wait_for_response(const Message& request, const Deadline& deadline) {
  PendingCall pending;
  std::unique_lock lock(calls_mutex_);
  calls_[request.id] = &pending;
  lock.unlock();
  send(request.to_json());
  ignore(deadline.or_when(input_ended_).wait(pending.answered.fd(), POLLIN));
  lock.lock();
  calls_.erase(request.id);
  if (pending.response) return std::move(*pending.response);
  SMITH_TRY(deadline.check());
  return connection_closed();
}

void Peer::dispatch(Message message) {
  if (message.is_response()) {
    const std::scoped_lock lock(calls_mutex_);
    const auto waiting = calls_.find(message.id);
    if (waiting == calls_.end()) return;  // Its caller has given up.
    waiting->second->response = std::move(message);
    waiting->second->answered.request();
  } else if (!message.is_request()) {
    if (protocol_.cancelled_id) open_requests_.cancel(protocol_.cancelled_id(message));
    if (protocol_.on_notification) protocol_.on_notification(message);
  } else if (const auto queue = serving_ && protocol_.queue_of ? protocol_.queue_of(message) : std::nullopt) {
    enqueue(*queue, std::move(message));
  } else {
    send(protocol_.on_request(*this, message, until_));
  }
}

void Peer::enqueue(const std::string& queue, Message request) {
  const Result<Cancellation> cancellation = open_requests_.begin(request.id);
  if (!cancellation) return send(error_response(request.id, kInvalidRequest, cancellation.error().message));
  if (protocol_.on_queued) protocol_.on_queued(request);
  ++unanswered_;
  workers_.add(queue, [this, queued = std::move(request), deadline = until_.or_when(*cancellation)] {
    const Deadline in_time = deadline.or_when(grace_ended_);
    Json response = in_time.cancelled() ? Json() : protocol_.on_request(*this, queued, in_time);
    if (grace_ended_.requested()) {
      response = error_response(
          queued.id, kInternalError,
          fmt::format("stopped {} s after the input ended: keep it open until the answer comes", kGraceAtEnd.count()));
    }
    open_requests_.end(queued.id);  // The other side may use the id again as soon as it has the response.
    if (!deadline.cancelled()) {
      send(response);
      if (protocol_.on_responded) protocol_.on_responded(queued, response);
    }
    --unanswered_;
  });
}

void Peer::wait_for_handlers() {
  const Deadline grace = until_.within(kGraceAtEnd);
  while (unanswered_ > 0 && grace.check()) {
    // When no events are asked for, poll reports the output only once its reader has gone.
    if (grace.within(Seconds(0.01)).wait(streams_.output, 0)) break;
  }
}

}  // namespace smith::rpc
