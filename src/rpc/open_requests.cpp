#include "rpc/open_requests.h"

namespace smith::rpc {

Result<Cancellation> OpenRequests::begin(const Json& id) {
  constexpr size_t kMaxOpen = 256;  // Each holds a descriptor.
  const std::scoped_lock lock(mutex_);
  if (requests_.size() >= kMaxOpen) return fail(Cause::input, "over {} requests are open; wait", kMaxOpen);
  const auto [request, is_new] = requests_.try_emplace(to_text(id));
  if (!is_new) return fail(Cause::input, "a request with this id is still open");
  return request->second;
}

void OpenRequests::end(const Json& id) {
  const std::scoped_lock lock(mutex_);
  requests_.erase(to_text(id));
}

void OpenRequests::cancel(const Json& id) const {
  const std::scoped_lock lock(mutex_);
  const auto request = requests_.find(to_text(id));
  if (request != requests_.end()) request->second.request();
}

void OpenRequests::cancel_all() const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, cancellation] : requests_) cancellation.request();
}

}  // namespace smith::rpc
