#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/deadline.h"

namespace smith::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

/// The first value of a header, or an empty string. Names are compared without regard to case.
std::string find_header(const Headers& headers, std::string_view name);

struct Request {
  std::string method = "GET";
  std::string url;  ///< http or https.
  Headers headers;  ///< A line break or another control character in one is an input error.
  std::string body;
  std::string unix_socket;  ///< If set, the socket file to connect to in place of the URL's host.
};

namespace detail {
class Transfer;
class TransferPool;
}  // namespace detail

/// A response whose body is still to be read. Destroying it before the end of the body closes the connection.
/// One thread at a time uses it. It may outlive its client.
class Response {
 public:
  Response(Response&& other) noexcept;
  Response& operator=(Response&& other) noexcept;
  ~Response();

  [[nodiscard]] int status() const;
  [[nodiscard]] const Headers& headers() const;
  [[nodiscard]] std::string header(std::string_view name) const { return find_header(headers(), name); }

  /// Waits for more of the body and appends it to `buffer`. Returns the number of bytes, or 0 at the end. A body that
  /// was cut short is an error, once what did arrive has been read. After a deadline, reading may go on.
  Result<size_t> read_some(std::string& buffer, const Deadline& deadline);
  /// The rest of the body. More than `max_bytes` is an input error.
  Result<std::string> read_all(size_t max_bytes, const Deadline& deadline);

 private:
  friend class Client;
  Response(std::shared_ptr<detail::TransferPool> pool, std::unique_ptr<detail::Transfer> transfer);
  std::shared_ptr<detail::TransferPool> pool_;
  std::unique_ptr<detail::Transfer> transfer_;
};

/// Sends requests and reuses connections. Copies share one connection pool, and any thread may use them.
///
/// It follows the usual proxy variables, except to loopback, and SSL_CERT_FILE, CURL_CA_BUNDLE, REQUESTS_CA_BUNDLE and
/// SSL_CERT_DIR. It never follows a redirect, so a header goes only where the caller sent it. Only a GET is
/// ever sent twice.
class Client {
 public:
  Client();

  /// Returns once the status and the headers have come. Any status is a success. An error names the host.
  Result<Response> send(const Request& request, const Deadline& deadline) const;

 private:
  std::shared_ptr<detail::TransferPool> pool_;
};

/// Whether `send` failed before the request was sent, so that the server cannot have acted on it.
bool was_never_sent(const Error& error);

}  // namespace smith::http
