#include "llm/routing/routed_model.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "base/text.h"

namespace smith::llm {
namespace {

/// When there is a fallback model, switch to it rather than wait longer or try more often than this.
constexpr Seconds kWaitBeforeFallback{20};
constexpr int kTriesBeforeFallback = 3;

int most_tries(Fault::Kind kind) {
  switch (kind) {
    case Fault::Kind::unreachable:
    case Fault::Kind::malformed:
      return 3;
    case Fault::Kind::transient:
      return 6;
    case Fault::Kind::rate_limit:
      return 12;
    default:
      return 8;
  }
}

Seconds back_off(Fault::Kind kind, int tries) {
  const double first = kind == Fault::Kind::rate_limit ? 1 : 0.25;
  std::random_device entropy;
  return Seconds(std::min(std::ldexp(first, tries - 1), 30.0) * std::uniform_real_distribution(0.75, 1.25)(entropy));
}

size_t hash_of(std::span<const Message> messages) {
  size_t hash = 0;
  for (const Message& message : messages) hash = hash * 31 + std::hash<std::string>{}(message.content());
  return hash;
}

Usage usage_of(const Response& received, const std::optional<PriceTiers>& prices, WallTime start) {
  const Counts& counts = received.counts;
  Usage usage{counts.input.value_or(0), counts.output.value_or(0), counts.cache_read, counts.cost_usd,
              received.estimated};
  if (!usage.cost_usd && prices) usage.cost_usd = prices->cost(counts, start, WallTime::clock::now());
  return usage;
}

std::string change_after_refusal_of(const std::string& parameter) {
  if (parameter == kToolName) return "The tool gets another name";
  if (parameter == kImages || parameter == kAnyImage) return "The model is told in words that it cannot see them";
  if (parameter == kManyImages || parameter == kLargeImages) return "The oldest images are left out";
  if (parameter == kSignedReasoning || parameter == kAnyReasoning) return "The reasoning so far is no longer sent";
  return fmt::format("'{}' is no longer sent", parameter);
}

/// Joins two sentences, and adds a full stop to the first if the server left it out.
std::string followed_by(std::string message, std::string_view more) {
  if (!message.ends_with('.')) message += '.';
  return fmt::format("{} {}", message, more);
}

}  // namespace

RoutedModel::RoutedModel(std::span<const std::unique_ptr<Endpoint>> endpoints, RateLimiter& limiter,
                         int64_t seed_offset)
    : endpoints_(endpoints), limiter_(limiter), seed_offset_(seed_offset), current_(find_usable(0).value_or(0)) {}

std::optional<size_t> RoutedModel::find_usable(size_t from) const {
  for (size_t at = from; at < endpoints_.size(); ++at) {
    if (endpoints_[at]->keys().next()) return at;
  }
  return std::nullopt;
}

RequestResult RoutedModel::complete(const Request& request) {
  const std::optional<PriceTiers>& prices = endpoint().target().prices;
  const tl::expected<size_t, Failure> key = await_turn(request.deadline);
  if (!key) return {tl::unexpected(key.error()), usage_of({}, prices, WallTime::clock::now())};

  // With one seed throughout, a fresh start at the same prompt would get the same reply.
  int64_t& variation = variations_.try_emplace(hash_of(request.messages), seed_offset_).first->second;
  const WallTime start = WallTime::clock::now();
  Response received = endpoint().send(request, *key, request.seed_offset + variation);
  const Usage usage = usage_of(received, prices, start);
  if (!received.reply) return {tl::unexpected(react(received.reply.error(), *key, request.deadline)), usage};
  ++variation;
  faults_.clear();
  return {std::move(*received.reply), usage};
}

std::optional<int64_t> RoutedModel::count_input(const Request& request) {
  const std::optional<KeyRing::Turn> turn = endpoint().keys().next();
  return turn ? endpoint().count_input(request, turn->key) : std::nullopt;
}

tl::expected<size_t, Failure> RoutedModel::await_turn(const Deadline& deadline) {
  const std::string& label = endpoint().target().label;
  // While this task sleeps, another may hit a rate limit on the same key, so check again after each wait.
  for (bool booked = false;;) {
    if (const Result<> in_time = deadline.check(); !in_time) return tl::unexpected(Failure{in_time.error()});
    const std::optional<KeyRing::Turn> turn = endpoint().keys().next();
    if (!turn) return tl::unexpected(give_up(label + ": every key has been refused or is spent"));
    if (turn->wait > Seconds(0)) {
      const size_t before = current_;
      Failure failure = retry_after(turn->wait, label + " is rate-limited", deadline);
      if (failure.advice == Advice::stop || current_ != before) return tl::unexpected(std::move(failure));
      ignore(deadline.sleep(turn->wait));
    } else if (std::exchange(booked, true)) {
      return turn->key;
    } else if (const std::optional<Seconds> wait = limiter_.book(deadline.remaining())) {
      ignore(deadline.sleep(*wait));
    } else {
      return tl::unexpected(
          Failure{{Cause::timeout, "--requests-per-minute allows no request in the time that is left"}});
    }
  }
}

Failure RoutedModel::react(const Fault& fault, size_t key, const Deadline& deadline) {
  if (fault.kind == Fault::Kind::deadline)
    return {{deadline.cancelled() ? Cause::cancelled : Cause::timeout, fault.message}};
  const Target& target = endpoint().target();
  std::string message = fmt::format("{} at {}: {}", target.label, target.api_url(), fault.message);
  for (const auto& [header, variable] : target.provider.header_variables) {
    if (!contains(to_lower(fault.message), to_lower(header))) continue;
    message = followed_by(message, fmt::format("Set {} to that header's value, where the key is set", variable));
  }
  if (fault.kind == Fault::Kind::bad_key || fault.kind == Fault::Kind::exhausted)
    return react_to_key(fault, key, std::move(message), deadline);
  if (fault.message.starts_with("HTTP 404") && target.provider.api == Api::chat && target.url.path.empty()) {
    message = followed_by(message, "Most base URLs end in /v1");
  }
  if (fault.kind == Fault::Kind::fatal) return give_up(std::move(message));

  const int tries = ++faults_[fault.kind];
  const bool passes = fault.kind == Fault::Kind::unreachable || fault.kind == Fault::Kind::transient ||
                      fault.kind == Fault::Kind::rate_limit;
  // Each key has its own rate limit, so it counts as one try only when every key has been tried.
  const int keys = fault.kind == Fault::Kind::rate_limit ? std::max(1, static_cast<int>(target.keys.size())) : 1;
  const int allowed = passes && find_usable(current_ + 1) ? kTriesBeforeFallback : most_tries(fault.kind);
  Seconds wait = fault.wait.value_or(back_off(fault.kind, (tries + keys - 1) / keys));
  if (fault.kind == Fault::Kind::rate_limit) {
    endpoint().keys().rest(key, wait);
    wait = endpoint().keys().next().value_or(KeyRing::Turn{}).wait;
  }
  if (tries >= allowed * keys) return give_up(followed_by(message, fmt::format("Gave up after {} tries", tries)));

  if (passes) return retry_after(wait, std::move(message), deadline);
  if (fault.kind == Fault::Kind::overflow) return {{Cause::system, std::move(message)}, Advice::shrink};
  if (fault.kind == Fault::Kind::malformed) return {{Cause::system, fault.message}, Advice::correct};
  const std::string change = fault.kind == Fault::Kind::parameter
                                 ? change_after_refusal_of(fault.parameter)
                                 : fmt::format("The output cap is now at most {}", fault.limit.value_or(0));
  return {{Cause::system, followed_by(message, change)}, Advice::retry};
}

Failure RoutedModel::react_to_key(const Fault& fault, size_t key, std::string message, const Deadline& deadline) {
  const Target& target = endpoint().target();
  endpoint().keys().retire(key);
  const bool refused = fault.kind == Fault::Kind::bad_key;
  if (!target.keys.empty()) {
    const char* state = refused ? "was refused" : "has no credit or allowance left: see the provider's billing page";
    message = followed_by(message, fmt::format("The key in {} {}", target.keys[key].label, state));
  } else if (refused && !target.provider.key_variable.empty()) {
    message = followed_by(message, fmt::format("No key was sent: set {}", target.provider.key_variable));
  }
  const std::optional<KeyRing::Turn> next = endpoint().keys().next();
  return next ? retry_after(next->wait, std::move(message), deadline) : give_up(std::move(message));
}

Failure RoutedModel::retry_after(Seconds wait, std::string message, const Deadline& deadline) {
  if (wait >= deadline.remaining()) {
    return give_up(
        followed_by(message, fmt::format("The wait of {:.1f} s is longer than the time that is left", wait.count())));
  }
  if (wait > kWaitBeforeFallback && find_usable(current_ + 1)) return give_up(std::move(message));
  return {{Cause::system, std::move(message)}, Advice::retry, wait};
}

Failure RoutedModel::give_up(std::string message) {
  const std::optional<size_t> next = find_usable(current_ + 1);
  if (!next) return {{Cause::system, std::move(message)}, Advice::stop};
  current_ = *next;
  faults_.clear();
  return {{Cause::system, followed_by(std::move(message), "Switching to " + endpoint().target().label)}, Advice::retry};
}

}  // namespace smith::llm
