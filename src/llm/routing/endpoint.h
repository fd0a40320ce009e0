#pragma once

#include <mutex>
#include <set>

#include "llm/routing/history.h"
#include "llm/routing/limiter.h"
#include "llm/routing/model_settings.h"
#include "llm/routing/target.h"
#include "llm/wire/response_reader.h"

namespace smith::llm {

/// How long a server may send nothing before the request counts as lost.
Seconds longest_silence(const Target& target, const Sent& sent);

/// A target, and what all tasks have learned about it. It is thread-safe.
class Endpoint {
 public:
  using Notice = std::function<void(std::string_view)>;
  Endpoint(Target target, ModelSettings settings, Notice notice);

  /// Makes one request with the given key. If the server refuses a parameter, later requests are changed to suit it.
  /// `variation` is added to the seed.
  Response send(const Request& request, size_t key, int64_t variation);
  /// The server's count of the request's input tokens, if it has a route for that and answers there.
  std::optional<int64_t> count_input(const Request& request, size_t key);

  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] ModelInfo info() const;
  /// A server that takes no key has one blank key here, so that rate limits and refusals are tracked in the same way.
  KeyRing& keys() { return keys_; }

 private:
  struct LearnedLimits {
    std::string cap_field;
    std::set<std::string> dropped;
    std::optional<int64_t> max_cap;
    std::optional<int64_t> context_window;
    std::set<std::string> warnings;
    RefusedParts refused;
    bool refuses_tools = false;
    bool cannot_count = false;
  };

  Json compose(const Request& request, int64_t variation, Sent& sent) const;
  [[nodiscard]] http::Request address(const Json& body, size_t key, std::string path = {}) const;
  Response exchange(const Json& body, size_t key, const Expectation& expected, const Request& request) const;
  [[nodiscard]] std::optional<int64_t> count_prompt(Json body, const Deadline& deadline) const;
  void learn(Fault& fault, const Sent& sent, const Request& request);
  /// Gives false if `part` names no part of a conversation. The caller holds the mutex.
  bool learn_refused_part(std::string_view part, const Request& request);
  /// The names under which the user knows the parameters that are not sent. The caller holds the mutex.
  [[nodiscard]] std::vector<std::string> dropped_parameters() const;
  [[nodiscard]] bool can_see() const;
  void warn_once(const std::string& warning);

  const Target target_;
  const ModelSettings settings_;
  const Notice notice_;
  const http::Client client_;
  KeyRing keys_;
  mutable std::mutex mutex_;
  LearnedLimits limits_;
};

}  // namespace smith::llm
