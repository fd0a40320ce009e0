#include "mcp/pending.h"

namespace smith::mcp {

Result<Cancellation> Pending::begin(const Json& id) {
  constexpr size_t kMaxPending = 256;  // Each holds a descriptor.
  const std::scoped_lock lock(mutex_);
  if (requests_.size() >= kMaxPending) return fail(Cause::input, "over {} requests are open; wait", kMaxPending);
  const auto [request, is_new] = requests_.try_emplace(to_text(id));
  if (!is_new) return fail(Cause::input, "a request with this id is still open");
  return request->second;
}

void Pending::end(const Json& id) {
  const std::scoped_lock lock(mutex_);
  requests_.erase(to_text(id));
}

void Pending::hear(const Message& notification) const {
  if (notification.method != "notifications/cancelled") return;
  const std::scoped_lock lock(mutex_);
  const auto request = requests_.find(to_text(member(notification.params, "requestId")));
  if (request != requests_.end()) request->second.request();
}

void Pending::cancel_all() const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, cancellation] : requests_) cancellation.request();
}

}  // namespace smith::mcp
