#pragma once

#include <string>

#include "base/child.h"
#include "base/files.h"
#include "schema/json.h"

namespace smith::local {

/// An Ollama of our own, on a free port of loopback. It and the children that run its models end with this object, or
/// with this process, even if that is killed.
class Server {
 public:
  /// It keeps its models in `folder`/store, and writes nothing outside `folder`.
  static Result<Server> start(const fs::path& program, const fs::path& folder, int slots, const Deadline& deadline);

  [[nodiscard]] const std::string& url() const { return url_; }
  /// Calls its API, with GET where `body` is null. An answer that is an error is a failure.
  Result<Json> call(std::string_view path, const Json& body, const Deadline& deadline) const;

 private:
  Server(Child child, Fd death_pipe, Fd log)
      : child_(std::move(child)), death_pipe_(std::move(death_pipe)), log_(std::move(log)) {}
  Result<> await_address(const Deadline& deadline);
  [[nodiscard]] std::string log_tail() const;

  Child child_;
  Fd death_pipe_;
  Fd log_;
  std::string url_;
};

}  // namespace smith::local
