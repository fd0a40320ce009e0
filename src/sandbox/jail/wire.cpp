#include "sandbox/jail/wire.h"

#include <sys/socket.h>

#include <cstring>

#include "base/io.h"
#include "schema/codec.h"

namespace smith::jail {
namespace {

constexpr size_t kMaxFds = 32;
constexpr uint32_t kMaxMessageBytes = 16 << 20;

// A message of one byte, with room for descriptors.
struct DescriptorMessage {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMaxFds * sizeof(int))> control{};
  msghdr header{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

tl::unexpected<Error> hung_up() { return fail(Error{Cause::system, "the jail's launcher has gone", EPIPE}); }

// Reads no further than `bytes`, so that the socket stays readable exactly while a message waits.
Result<> receive_exactly(int socket, std::span<char> bytes, const Deadline& deadline) {
  while (!bytes.empty()) {
    SMITH_TRY(deadline.wait(socket, POLLIN));
    const ssize_t count = ::recv(socket, bytes.data(), bytes.size(), 0);
    if (count <= 0) return hung_up();
    bytes = bytes.subspan(static_cast<size_t>(count));
  }
  return {};
}

// CBOR and not JSON text, because a path need not be UTF-8.
Result<> send_value(int socket, const Json& value, std::span<const int> fds) {
  std::string message(sizeof(uint32_t), '\0');
  Json::to_cbor(value, message);
  const auto size = static_cast<uint32_t>(message.size() - sizeof(uint32_t));
  std::memcpy(message.data(), &size, sizeof size);
  SMITH_TRY(send_descriptors(socket, fds));
  return write_all(socket, message, Deadline::after(Seconds(60)));
}

template <class T>
Result<T> receive_value(int socket, std::vector<Fd>& fds, const Deadline& deadline) {
  SMITH_TRY(receive_descriptors(socket, fds, deadline));
  // A message that has begun is read whole, or the next read would start in its middle.
  const Deadline rest = Deadline::after(Seconds(60));
  uint32_t size = 0;
  SMITH_TRY(receive_exactly(socket, {reinterpret_cast<char*>(&size), sizeof size}, rest));
  if (size > kMaxMessageBytes) return fail(Cause::system, "a message of {} bytes from the jail's launcher", size);
  std::string bytes(size, '\0');
  SMITH_TRY(receive_exactly(socket, bytes, rest));
  const Json value = Json::from_cbor(bytes, /*strict=*/true, /*allow_exceptions=*/false);
  Result<T> message = value.is_discarded() ? fail(Cause::system, "not CBOR") : schema::read<T>(value);
  if (!message) return fail(Cause::system, "smith and smith-box are of different builds: {}", message.error().message);
  return message;
}

}  // namespace

Result<> send_descriptors(int socket, std::span<const int> fds) {
  if (fds.size() > kMaxFds) return fail(Cause::system, "a jail takes at most {} descriptors", kMaxFds);
  DescriptorMessage message;
  message.header.msg_controllen = fds.empty() ? 0 : CMSG_SPACE(fds.size_bytes());
  if (cmsghdr* rights = CMSG_FIRSTHDR(&message.header)) {
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(fds.size_bytes());
    std::memcpy(CMSG_DATA(rights), fds.data(), fds.size_bytes());
  }
  if (::sendmsg(socket, &message.header, MSG_NOSIGNAL) != 1) return fail_errno("cannot reach the jail");
  return {};
}

Result<> receive_descriptors(int socket, std::vector<Fd>& fds, const Deadline& deadline) {
  SMITH_TRY(deadline.wait(socket, POLLIN));
  DescriptorMessage message;
  if (::recvmsg(socket, &message.header, MSG_CMSG_CLOEXEC) <= 0) return hung_up();
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&message.header)) {
    for (size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(rights) + at, sizeof fd);
      fds.emplace_back(fd);
    }
  }
  if ((message.header.msg_flags & MSG_CTRUNC) != 0) return fail(Cause::system, "too many open files");
  return {};
}

Result<> send(int socket, const BoxRequest& request, std::span<const int> fds) {
  return send_value(socket, schema::write(request), fds);
}

Result<> send(int socket, const BoxReply& reply, std::span<const int> fds) {
  return send_value(socket, schema::write(reply), fds);
}

void send_failure(int socket, const Error& error) {
  ignore(send(socket, BoxReply{BoxReply::Kind::failed, error.message}));
}

Result<BoxRequest> receive_request(int socket, std::vector<Fd>& fds, const Deadline& deadline) {
  return receive_value<BoxRequest>(socket, fds, deadline);
}

Result<BoxReply> receive_reply(int socket, std::vector<Fd>& fds, const Deadline& deadline) {
  return receive_value<BoxReply>(socket, fds, deadline);
}

}  // namespace smith::jail
