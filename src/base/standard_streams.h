#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <initializer_list>

namespace smith {

/// Opens /dev/null as each standard stream that is closed. Otherwise the next file that the program opens would get
/// that number, and receive what is meant for the stream. Call it first in `main`.
inline void open_closed_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) >= 0) continue;
    // `open` returns the lowest free descriptor, which is this one. If there is no /dev, open the root folder instead.
    // NOLINTNEXTLINE(android-cloexec-open): children inherit a standard stream.
    if (::open("/dev/null", O_RDWR) < 0) ::open("/", O_PATH);
  }
}

}  // namespace smith
