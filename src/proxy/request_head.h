#pragma once

#include <vector>

#include "proxy/address.h"

namespace smith::proxy {

/// The request line and the headers of an HTTP/1 request. A request is never passed on as it came: it is written anew
/// from these fields, so that the next server cannot read it as another request than we did.
struct RequestHead {
  std::string method;
  Endpoint target;
  std::string path;                  ///< With its query. Empty for CONNECT.
  std::vector<std::string> headers;  ///< Whole lines, without Host, Content-Length and those about the connection.
  std::optional<uint64_t> body_bytes;

  /// `text` ends with its empty line. Sent to a proxy, a request is a CONNECT or has an http URL. Inside a tunnel it
  /// has only a path, and `tunnel` says where it goes. Anything doubtful is an input error.
  static Result<RequestHead> parse(std::string_view text, const std::optional<Endpoint>& tunnel = std::nullopt);

  [[nodiscard]] bool is_connect() const { return method == "CONNECT"; }
  [[nodiscard]] bool only_reads() const { return method == "GET" || method == "HEAD"; }
  void set_header(std::string_view name, std::string_view value);

  enum class Form { plain, tls, for_proxy };
  /// What to send. It asks for the connection to be closed after the response.
  [[nodiscard]] std::string text(Form form) const;
};

/// A response's head, changed to say that the connection will be closed.
std::string as_last_response(std::string_view head);

}  // namespace smith::proxy
