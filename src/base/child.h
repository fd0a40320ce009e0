#pragma once

#include <sys/types.h>

#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/deadline.h"
#include "base/fd.h"

namespace smith {

/// How to start a program. It inherits nothing that is not named here.
struct Command {
  std::vector<std::string> argv;         ///< A first word without a slash is looked up in our own PATH.
  std::vector<std::string> environment;  ///< NAME=value
  std::string folder;                    ///< The working directory. If it is empty, the child uses ours.
  /// Maps each descriptor of the child to the one of ours that is copied there. 0 to 2 default to /dev/null.
  std::map<int, int> fds;
};

/// Pointers to `strings`, followed by a null pointer, as `execve` takes them.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

struct Exit {
  int code = 0;
  int signal = 0;  ///< If not 0, the signal that killed it.

  static Exit from_wait_status(int status);
  [[nodiscard]] bool ok() const { return code == 0 && signal == 0; }
  /// "exited with code 3", "was killed by SIGSEGV"
  [[nodiscard]] std::string describe() const;
};

/// Owns a child process. The child leads a session of its own, so a Ctrl-C at the terminal does not reach it.
/// Destruction kills its process group and reaps it.
class Child {
 public:
  /// Uses `posix_spawn`, so it is safe in a program with threads.
  static Result<Child> spawn(const Command& command);

  Child(Child&& other) noexcept;
  Child& operator=(Child&& other) noexcept;
  ~Child();

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Becomes readable when the child ends.
  [[nodiscard]] int fd() const { return pidfd_.get(); }

  /// Waits for the child to end. The rest of its group lives on until `signal`, `detach` or destruction.
  Result<Exit> wait(const Deadline& deadline) const;
  /// Signals the whole process group.
  void signal(int number) const;
  /// Reaps a child that has ended, and leaves the rest of its group running.
  void detach();

 private:
  Child(pid_t pid, Fd pidfd) : pid_(pid), pidfd_(std::move(pidfd)) {}
  pid_t pid_ = 0;
  Fd pidfd_;
};

struct Captured {
  Exit exit;
  std::string out;
  std::string err;  ///< Standard error. If it was long, only its head and tail.
};

/// Runs a program to its end, with `input` as its standard input. Standard output over `max_bytes` is an error.
Result<Captured> capture(Command command, const Deadline& deadline, size_t max_bytes = 1 << 20,
                         std::string_view input = {});

}  // namespace smith
