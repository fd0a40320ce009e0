#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/deadline.h"

namespace smith::proxy {

/// One side of a connection: a socket, with or without TLS. A call fails after five minutes with no progress.
class Stream {
 public:
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  /// Up to 64 kB, or nothing at the end of the stream.
  Result<std::string> read(const Deadline& deadline);
  /// Reads up to the first empty line, and gives that too. More than 64 kB is an input error.
  Result<std::string> read_head(const Deadline& deadline);
  Result<> write(std::string_view bytes, const Deadline& deadline);

  /// Copies `count` bytes to `other`, or as many as there are.
  Result<> copy_to(Stream& other, uint64_t count, const Deadline& deadline);
  /// Copies both ways, until either stream ends.
  Result<> join(Stream& other, const Deadline& deadline);

 protected:
  /// A number of bytes, or nothing if the call would have to wait.
  using Count = Result<std::optional<size_t>>;

  [[nodiscard]] virtual int fd() const = 0;
  virtual Count try_read(std::span<char> buffer) = 0;
  virtual Count try_write(std::string_view bytes) = 0;

 private:
  /// Like `read`, but gives `nullopt` in place of waiting.
  Result<std::optional<std::string>> read_if_ready();

  std::string unread_;  ///< What came after a head.
};

/// `socket` must not block, and must outlive it.
class SocketStream : public Stream {
 public:
  explicit SocketStream(int socket) : socket_(socket) {}

 private:
  [[nodiscard]] int fd() const override { return socket_; }
  Count try_read(std::span<char> buffer) override;
  Count try_write(std::string_view bytes) override;

  int socket_;
};

}  // namespace smith::proxy
