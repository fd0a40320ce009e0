#include "base/io.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <array>
#include <climits>

#include "base/environment.h"

namespace smith {

Result<Pipe> make_pipe() {
  std::array<int, 2> fds{};
  if (::pipe2(fds.data(), O_CLOEXEC) != 0) return fail_errno("cannot make a pipe");
  return Pipe{Fd(fds[0]), Fd(fds[1])};
}

Result<SocketPair> make_socket_pair(int type) {
  std::array<int, 2> fds{};
  if (::socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, fds.data()) != 0) return fail_errno("cannot make a socket pair");
  return SocketPair{Fd(fds[0]), Fd(fds[1])};
}

Result<Fd> file_in_memory(std::string_view bytes) {
  Fd file(::memfd_create("smith", MFD_CLOEXEC));
  // A jail with no control group denies `memfd_create`. Its temporary folder has a size limit, so use that.
  if (!file) file.reset(::open(environment("TMPDIR").value_or("/tmp").c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  if (!file) return fail_errno("cannot make a temporary file");
  SMITH_TRY(append_to(file.get(), bytes));
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

Result<size_t> read_some(int fd, std::string& buffer, const Deadline& deadline) {
  std::array<char, 65536> chunk;
  while (true) {
    SMITH_TRY(deadline.wait(fd, POLLIN));
    const ssize_t count = ::read(fd, chunk.data(), chunk.size());
    if (count >= 0) {
      buffer.append(chunk.data(), static_cast<size_t>(count));
      return static_cast<size_t>(count);
    }
    // If a socket's peer closed it with bytes unread, reading reports a reset instead of the end of the stream.
    if (errno == ECONNRESET) return size_t{0};
    if (errno != EINTR && errno != EAGAIN) return fail_errno("cannot read");
  }
}

Result<std::string> read_all(int fd, size_t max_bytes, const Deadline& deadline) {
  std::string bytes;
  while (true) {
    const size_t count = SMITH_TRY(read_some(fd, bytes, deadline));
    if (count == 0) return bytes;
    if (bytes.size() > max_bytes) return fail(Cause::input, "larger than the limit of {} bytes", max_bytes);
  }
}

Result<> write_all(int fd, std::string_view bytes, const Deadline& deadline) {
  while (!bytes.empty()) {
    SMITH_TRY(deadline.wait(fd, POLLOUT));
    ssize_t count = ::send(fd, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    // A pipe that polls as writable is only guaranteed to take PIPE_BUF bytes without blocking.
    if (count < 0 && errno == ENOTSOCK) count = ::write(fd, bytes.data(), std::min<size_t>(bytes.size(), PIPE_BUF));
    if (count >= 0) {
      bytes.remove_prefix(static_cast<size_t>(count));
    } else if (errno != EINTR && errno != EAGAIN) {
      return fail_errno("cannot write");
    }
  }
  return {};
}

}  // namespace smith
