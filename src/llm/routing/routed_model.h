#pragma once

#include <map>
#include <memory>
#include <span>

#include "llm/routing/endpoint.h"

namespace smith::llm {

/// The model as one task sees it. It uses the first endpoint that works, and decides after each fault whether to retry,
/// change the key, fall back or stop.
class RoutedModel : public Model {
 public:
  /// `endpoints` are the model and then its fallbacks. They and `limiter` must outlive this.
  RoutedModel(std::span<const std::unique_ptr<Endpoint>> endpoints, RateLimiter& limiter, int64_t seed_offset = 0);

  RequestResult complete(const Request& request) override;
  std::optional<int64_t> count_input(const Request& request) override;
  [[nodiscard]] ModelInfo info() const override { return endpoint().info(); }

 private:
  [[nodiscard]] Endpoint& endpoint() const { return *endpoints_[current_]; }
  [[nodiscard]] std::optional<size_t> find_usable(size_t from) const;
  tl::expected<size_t, Failure> await_turn(const Deadline& deadline);
  Failure react(const Fault& fault, size_t key, const Deadline& deadline);
  Failure react_to_key(const Fault& fault, size_t key, std::string message, const Deadline& deadline);
  Failure retry_after(Seconds wait, std::string message, const Deadline& deadline);
  /// Moves to the next fallback model. If there is none, the failure tells the caller to stop.
  Failure give_up(std::string message);

  std::span<const std::unique_ptr<Endpoint>> endpoints_;
  RateLimiter& limiter_;
  int64_t seed_offset_;
  size_t current_ = 0;
  std::map<Fault::Kind, int> faults_;  ///< How many faults of each kind there have been since the last reply.
  /// What is added to the seed of each conversation, which grows with each reply. The key is a hash of the
  /// conversation.
  std::map<size_t, int64_t> variations_;
};

}  // namespace smith::llm
