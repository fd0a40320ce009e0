#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>

#include <curl/curl.h>

#include "http/client.h"

namespace smith::http::detail {

/// Runs one request at a time on a pair of libcurl handles, which keep connections and certificates between requests.
class Transfer {
 public:
  Transfer();
  Transfer(const Transfer&) = delete;
  ~Transfer();

  /// Sends a request, and waits for the status and headers of its response.
  Result<> start(const Request& request, const Deadline& deadline);
  Result<size_t> read_some(std::string& buffer, const Deadline& deadline);
  /// Ends the request, finished or not, so that another can start.
  void stop();

  [[nodiscard]] int status() const { return state_.status; }
  [[nodiscard]] const Headers& headers() const { return state_.headers; }

 private:
  struct State {
    std::string origin;
    std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> sent_headers{nullptr, curl_slist_free_all};
    bool may_repeat = false;
    bool was_sent = false;
    int status = 0;
    Headers headers;
    size_t header_bytes = 0;
    bool has_headers = false;
    std::string unread;
    std::optional<CURLcode> result;  ///< Set once the transfer has ended.
    std::array<char, CURL_ERROR_SIZE> reason{};
  };

  Result<> configure(const Request& request);
  Result<> run_until(const std::function<bool()>& enough, const Deadline& deadline);
  [[nodiscard]] Error failure() const;
  static int before_sending(void* self, char* peer, char* local, int peer_port, int local_port);
  static size_t on_header(char* bytes, size_t size, size_t count, void* self);
  static size_t on_body(char* bytes, size_t size, size_t count, void* self);

  CURLM* multi_;
  CURL* easy_;
  State state_;
};

}  // namespace smith::http::detail
