#include "http/client.h"

#include <mutex>

#include "base/text.h"
#include "http/transfer.h"

namespace smith::http {

/// Idle handles. Each has connections of its own, since libcurl cannot share one between threads.
class detail::TransferPool {
 public:
  std::unique_ptr<Transfer> take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::make_unique<Transfer>();
    std::unique_ptr<Transfer> transfer = std::move(idle_.back());
    idle_.pop_back();
    return transfer;
  }

  void give_back(std::unique_ptr<Transfer> transfer) {
    transfer->stop();
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(transfer));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Transfer>> idle_;
};

std::string find_header(const Headers& headers, std::string_view name) {
  const std::string wanted = to_lower(name);
  for (const auto& [key, value] : headers) {
    if (to_lower(key) == wanted) return value;
  }
  return {};
}

Response::Response(std::shared_ptr<detail::TransferPool> pool, std::unique_ptr<detail::Transfer> transfer)
    : pool_(std::move(pool)), transfer_(std::move(transfer)) {}

Response::Response(Response&& other) noexcept = default;
Response& Response::operator=(Response&& other) noexcept = default;

Response::~Response() {
  if (transfer_) pool_->give_back(std::move(transfer_));
}

int Response::status() const { return transfer_->status(); }

const Headers& Response::headers() const { return transfer_->headers(); }

Result<size_t> Response::read_some(std::string& buffer, const Deadline& deadline) {
  return transfer_->read_some(buffer, deadline);
}

Result<std::string> Response::read_all(size_t max_bytes, const Deadline& deadline) {
  std::string body;
  while (true) {
    const size_t count = SMITH_TRY(read_some(body, deadline));
    if (body.size() > max_bytes) return fail(Cause::input, "a response of over {} bytes", max_bytes);
    if (count == 0) return body;
  }
}

Client::Client() : pool_(std::make_shared<detail::TransferPool>()) {}

Result<Response> Client::send(const Request& request, const Deadline& deadline) const {
  Response response(pool_, pool_->take());
  SMITH_TRY(response.transfer_->start(request, deadline));
  return response;
}

bool was_never_sent(const Error& error) { return error.code == ENOTCONN; }

}  // namespace smith::http
