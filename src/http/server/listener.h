#pragma once

#include <string>

#include "base/fd.h"
#include "base/result.h"

namespace smith::http {

/// A listening socket that only this machine can reach. Its file, if it has one, is removed with it.
class Listener {
 public:
  /// `address` is HOST:PORT with a loopback host, a port alone, or the path of a socket file, with or without
  /// "unix:". Port 0 takes a free one. A socket file that nobody listens on is replaced; any other file is left alone.
  static Result<Listener> open(const std::string& address);

  Listener(Listener&& other) noexcept = default;
  ~Listener();

  [[nodiscard]] int fd() const { return socket_.get(); }
  [[nodiscard]] bool is_file() const { return is_file_; }
  /// HOST:PORT, with the port that was taken, or the file's path.
  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  Listener(Fd socket, std::string address, bool is_file)
      : socket_(std::move(socket)), address_(std::move(address)), is_file_(is_file) {}
  static Result<Listener> open_port(const std::string& host, const std::string& port);
  static Result<Listener> open_file(const std::string& path);

  Fd socket_;
  std::string address_;
  bool is_file_;
};

}  // namespace smith::http
