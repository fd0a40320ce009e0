#pragma once

#include <sys/socket.h>

#include <string>
#include <string_view>

#include "base/deadline.h"
#include "base/fd.h"

namespace smith {

struct Pipe {
  Fd read;
  Fd write;
};

struct SocketPair {
  Fd ours;
  Fd theirs;
};

Result<Pipe> make_pipe();
Result<SocketPair> make_socket_pair(int type = SOCK_STREAM);

/// A file with no name that holds `bytes`, ready to be read from its start.
Result<Fd> file_in_memory(std::string_view bytes);

/// Waits for bytes and appends up to 64 kB of them to `buffer`. Gives their number: 0 at the end of the stream.
Result<size_t> read_some(int fd, std::string& buffer, const Deadline& deadline);

/// Reads to the end of the stream. More than `max_bytes` is an input error.
Result<std::string> read_all(int fd, size_t max_bytes, const Deadline& deadline);

/// Writes all of `bytes` to a socket, pipe, terminal or file, blocking or not. A peer that has gone is an error; for
/// a pipe, the program must be ignoring SIGPIPE.
Result<> write_all(int fd, std::string_view bytes, const Deadline& deadline);

}  // namespace smith
