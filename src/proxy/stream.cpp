#include "proxy/stream.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <utility>

namespace smith::proxy {
namespace {

constexpr size_t kStreamPieceBytes = 64 << 10;
constexpr Seconds kLongestSilence{300};

Result<std::optional<size_t>> count_of_socket_call(ssize_t count) {
  if (count >= 0) return std::optional(static_cast<size_t>(count));
  if (errno == EAGAIN || errno == EINTR) return std::nullopt;
  return fail_errno("the connection broke");
}

}  // namespace

Result<std::optional<std::string>> Stream::read_if_ready() {
  if (!unread_.empty()) return std::optional(std::exchange(unread_, {}));
  std::string bytes(kStreamPieceBytes, '\0');
  const std::optional<size_t> count = SMITH_TRY(try_read(bytes));
  if (!count) return std::nullopt;
  bytes.resize(*count);
  return std::optional(std::move(bytes));
}

Result<std::string> Stream::read(const Deadline& deadline) {
  while (true) {
    SMITH_TRY(deadline.check());
    std::optional<std::string> bytes = SMITH_TRY(read_if_ready());
    if (bytes) return std::move(*bytes);
    SMITH_TRY(deadline.within(kLongestSilence).wait(fd(), POLLIN));
  }
}

Result<std::string> Stream::read_head(const Deadline& deadline) {
  constexpr std::string_view kEnd = "\r\n\r\n";
  std::string head;
  while (head.size() <= kStreamPieceBytes) {
    const std::string bytes = SMITH_TRY(read(deadline));
    if (bytes.empty()) return fail(Cause::system, "the connection was closed");
    const size_t searched = head.size() - std::min(head.size(), kEnd.size());
    head += bytes;
    if (const size_t end = head.find(kEnd, searched); end <= kStreamPieceBytes) {
      unread_ = head.substr(end + kEnd.size());
      return head.substr(0, end + kEnd.size());
    }
  }
  return fail(Cause::input, "the headers are over {} kB", kStreamPieceBytes >> 10);
}

Result<> Stream::write(std::string_view bytes, const Deadline& deadline) {
  while (!bytes.empty()) {
    const std::optional<size_t> count = SMITH_TRY(try_write(bytes));
    if (!count) SMITH_TRY(deadline.within(kLongestSilence).wait(fd(), POLLOUT));
    bytes.remove_prefix(count.value_or(0));
  }
  return {};
}

Result<> Stream::copy_to(Stream& other, uint64_t count, const Deadline& deadline) {
  while (count > 0) {
    const std::string bytes = SMITH_TRY(read(deadline));
    if (bytes.empty()) break;
    const size_t taken = std::min<uint64_t>(count, bytes.size());
    SMITH_TRY(other.write(std::string_view(bytes).substr(0, taken), deadline));
    count -= taken;
  }
  return {};
}

Result<> Stream::join(Stream& other, const Deadline& deadline) {
  while (true) {
    SMITH_TRY(deadline.check());
    bool is_idle = true;
    for (const auto& [from, to] : {std::pair{this, &other}, std::pair{&other, this}}) {
      const std::optional<std::string> bytes = SMITH_TRY(from->read_if_ready());
      if (!bytes) continue;
      if (bytes->empty()) return {};
      SMITH_TRY(to->write(*bytes, deadline));
      is_idle = false;
    }
    std::array<pollfd, 2> both{{{fd(), POLLIN, 0}, {other.fd(), POLLIN, 0}}};
    if (is_idle) SMITH_TRY(deadline.within(kLongestSilence).wait(both));
  }
}

Stream::Count SocketStream::try_read(std::span<char> buffer) {
  return count_of_socket_call(::recv(socket_, buffer.data(), buffer.size(), 0));
}

Stream::Count SocketStream::try_write(std::string_view bytes) {
  return count_of_socket_call(::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL));
}

}  // namespace smith::proxy
