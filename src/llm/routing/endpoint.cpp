#include "llm/routing/endpoint.h"

#include <algorithm>
#include <iterator>

#include "base/text.h"
#include "llm/wire/counting.h"

namespace smith::llm {
namespace {

constexpr Seconds kLongestSilence{300};
constexpr double kSlowestTokensPerSecond = 20;
constexpr Seconds kWaitForCount{15};
constexpr size_t kMaxCountBytes = 32 << 20;  // vLLM lists every token.
constexpr Seconds kWaitForUsage{10};
constexpr Seconds kWaitForEnd{0.1};
constexpr int64_t kUsualPatience = 32;
constexpr int64_t kShortReply = 256;

const Wire& wire_for(const Target& target) {
  return target.takes_chatml ? kOllamaChatMlWire : wire_of(target.provider.api);
}

/// Whether to ask for log probabilities. They list each token, so the count stays exact when we close the stream early,
/// but they slow the model by a fifth.
bool lists_tokens(const Target& target, int64_t cap) { return target.is_own_server && cap > kShortReply; }

int64_t fewest_tokens(std::span<const Message> messages) {
  int64_t words = 0;
  for (const Message& message : messages) words += count_words(message.content());
  return words / kMostWordsPerToken;
}

/// For a server that takes no system message: the first user message begins with its text.
std::vector<Message> without_system_role(std::span<const Message> messages) {
  std::vector<Message> merged;
  bool follows_system = false;
  for (const Message& message : messages) {
    if (follows_system && message.role != Role::assistant) {
      merged.back().items.insert(merged.back().items.end(), message.items.begin(), message.items.end());
    } else {
      merged.push_back(message);
      if (message.role == Role::system) merged.back().role = Role::user;
    }
    follows_system = message.role == Role::system;
  }
  return merged;
}

/// Claude refuses a budget for thinking that is not below the output cap, which we choose anew for each request.
void fit_thinking_budget(Json& body, int64_t cap) {
  constexpr int64_t kLeastBudget = 1'024;
  if (count_member(member(body, "thinking"), "budget_tokens").value_or(0) < cap) return;
  if (cap > kLeastBudget) {
    body["thinking"]["budget_tokens"] = std::max(kLeastBudget, cap * 3 / 4);
  } else {
    body.erase("thinking");
  }
}

/// Replaces any header of that name.
void set_request_header(http::Headers& headers, const std::string& name, std::string value) {
  std::erase_if(headers, [&](const auto& header) { return to_lower(header.first) == to_lower(name); });
  headers.emplace_back(name, std::move(value));
}

/// Reads the body for as long as the reader wants more. Returns the error if the body broke off.
std::optional<Error> read_response(http::Response& response, ResponseReader& reader, const Deadline& deadline,
                                   Seconds silence) {
  std::string bytes;
  std::optional<Deadline> after_reply;
  while (reader.wants_more()) {
    if (!after_reply && !reader.partial().finish.empty()) after_reply = deadline.within(kWaitForUsage);
    bytes.clear();
    const Result<size_t> count = response.read_some(bytes, after_reply.value_or(deadline.within(silence)));
    if (!count) return count.error();
    if (*count == 0) return std::nullopt;
    reader.feed(bytes);
  }
  // A connection can be reused only if its response was read to the end.
  if (reader.partial().ended) ignore(response.read_all(1 << 16, deadline.within(kWaitForEnd)));
  return std::nullopt;
}

/// Tells a timeout that our own limit on silence caused from one that the caller's deadline caused.
Error blame_silence(Error error, const Deadline& deadline, Seconds silence) {
  if (error.cause != Cause::timeout || !deadline.check()) return error;
  return {Cause::system, fmt::format("the server sent nothing for {:.0f} s", silence.count())};
}

}  // namespace

Seconds longest_silence(const Target& target, const Sent& sent) {
  // A server on this machine may just be slow, and a reply that is not streamed is silent until it is whole.
  if (target.url.is_loopback() || !sent.streams) return Seconds::max();
  // Hidden reasoning may take the whole cap. Only Anthropic's streams have pings meanwhile.
  const bool reasons_silently = target.provider.hides_reasoning && target.provider.api != Api::anthropic;
  return kLongestSilence + Seconds(reasons_silently ? static_cast<double>(sent.cap) / kSlowestTokensPerSecond : 0);
}

Endpoint::Endpoint(Target target, ModelSettings settings, Notice notice)
    : target_(std::move(target)),
      settings_(std::move(settings)),
      notice_(std::move(notice)),
      keys_(std::max<size_t>(target_.keys.size(), 1)),
      limits_{.cap_field = target_.provider.api == Api::responses ? "max_output_tokens" : target_.provider.cap_field,
              .context_window = target_.context_window,
              .refused = {.images = {.cannot_see = !target_.provider.takes_images}}} {}

ModelInfo Endpoint::info() const {
  const std::lock_guard lock(mutex_);
  return {target_.label,
          target_.api_url(),
          limits_.context_window,
          target_.prices ? std::optional(target_.prices->dearest()) : std::nullopt,
          target_.takes_chatml,
          dropped_parameters(),
          limits_.refuses_tools ? Actions::text : target_.provider.actions,
          target_.provider.draws_samples};
}

std::vector<std::string> Endpoint::dropped_parameters() const {
  std::set<std::string> names;
  const Api api = target_.provider.api;
  if (limits_.refuses_tools) names.emplace(kTools);
  if (settings_.seed && (api == Api::anthropic || api == Api::responses)) names.insert("seed");
  for (const std::string& field : limits_.dropped) {
    const bool is_effort = field == "output_config" || field == "think" || field == "reasoning";
    const bool is_extra = settings_.extra_body.contains(field);
    if (is_effort && !settings_.reasoning_effort.empty()) names.insert("reasoning_effort");
    if (is_extra || !is_effort || settings_.reasoning_effort.empty())
      names.insert(field == target_.provider.seed_field && !is_extra ? "seed" : field);
  }
  return {names.begin(), names.end()};
}

Json Endpoint::compose(const Request& request, int64_t variation, Sent& sent) const {
  const LearnedLimits learned = [&] {
    const std::lock_guard lock(mutex_);
    return limits_;
  }();
  Provider provider = target_.provider;
  sent.cap_field = provider.cap_field = learned.cap_field;
  // Some servers take a cap of 0 to mean no cap.
  sent.cap =
      std::max<int64_t>(1, std::min(request.max_output_tokens, learned.max_cap.value_or(request.max_output_tokens)));
  const bool takes_system_role = !learned.dropped.contains(std::string(kSystemRole));
  History history = history_for(request, info().identity(), learned.refused);
  if (!takes_system_role) history.messages = without_system_role(history.messages);
  sent.has_tools = !history.tools.empty();
  for (const Message& message : history.messages) {
    for (const item::ImageFile& image : message.images()) {
      sent.images.push_back(image.file);
      sent.image_bytes += image.data.size();
    }
  }
  sent.has_reasoning = history.has_reasoning;
  sent.has_system_role = takes_system_role && std::ranges::count(request.messages, Role::system, &Message::role) > 0;
  // Hosted models are tuned for their own default temperature, and many refuse any other.
  const std::optional<double> temperature =
      settings_.temperature || !target_.is_own_server ? settings_.temperature : request.temperature;
  Json body = wire_for(target_).body(
      provider, {.model = target_.model,
                 .messages = history.messages,
                 .cap = sent.cap,
                 .temperature = temperature,
                 .seed = settings_.seed ? std::optional(*settings_.seed + variation) : std::nullopt,
                 .stops = request.stops.first(learned.dropped.contains("stop") ? 0 : request.stops.size()),
                 .reasoning_effort = settings_.reasoning_effort,
                 .context_window = target_.context_window,
                 .tools = history.tools,
                 .forbids_calls = request.forbids_calls});
  // The log probabilities list a stream's tokens as they come.
  if (lists_tokens(target_, sent.cap)) body["logprobs"] = true;
  if (provider.greedy_needs_top_p && temperature == 0) body["top_p"] = 1;
  body.merge_patch(provider.body);
  if (!settings_.extra_body.is_null()) body.merge_patch(settings_.extra_body);
  for (const std::string& field : learned.dropped) body.erase(field);
  fit_thinking_budget(body, sent.cap);
  sent.streams = body.contains("stream");
  if (!sent.streams) {
    body["stream"] = false;
    body.erase("stream_options");
  }
  sent.has_stop = body.contains("stop") || member(body, "options").contains("stop");

  static const std::set<std::string> essential{"model", "messages", "system", "stream", "options", "truncate",
                                               "shift", "prompt",   "raw",    "input",  "tools",   "store"};
  for (const auto& field : body.items()) {
    if (!essential.contains(field.key()) && field.key() != sent.cap_field) sent.optional_fields.push_back(field.key());
  }
  return body;
}

http::Request Endpoint::address(const Json& body, size_t key, std::string path) const {
  const Wire& wire = wire_for(target_);
  const http::Url& url = target_.url;
  const std::string secret = target_.keys.empty() ? "" : target_.keys[key].secret;
  const std::string& key_header = target_.provider.key_header;
  if (path.empty()) path = url.path + std::string(wire.path);
  http::Request request{"POST", fmt::format("{}{}{}{}", url.origin, path, url.query.empty() ? "" : "?", url.query),
                        wire.headers(key_header.empty() ? secret : "", body), to_text(body)};
  request.headers.emplace_back("Content-Type", "application/json");
  for (const auto& [name, value] : target_.headers) set_request_header(request.headers, name, value);
  if (!key_header.empty() && !secret.empty())
    set_request_header(request.headers, key_header,
                       to_lower(key_header) == "authorization" ? "Bearer " + secret : secret);
  return request;
}

Response Endpoint::send(const Request& request, size_t key, int64_t variation) {
  const Provider& provider = target_.provider;
  Expectation expected{.api = provider.api,
                       .max_input_tokens = request.max_input_tokens,
                       .min_input_tokens = fewest_tokens(request.messages),
                       .hides_reasoning = provider.hides_reasoning,
                       .keys = target_.secrets()};
  const Json body = compose(request, variation, expected.sent);
  if (!target_.headers.empty())
    std::ranges::copy(target_.secrets_in_headers(to_text(body)), std::back_inserter(expected.keys));
  for (const std::string& name : info().dropped) warn_once(dropped_parameter_warning(target_.label, name));
  const auto has_images = [](const Message& message) { return !message.images().empty(); };
  if (!can_see() && std::ranges::any_of(request.messages, has_images))
    warn_once(fmt::format("{} cannot see images, so it is told of them in words.", target_.label));
  // If the provider hides reasoning, a stream that we close early must be charged its whole cap. Reading it to the end
  // never costs more than that.
  const bool reads_on = provider.hides_reasoning || target_.is_own_server;
  expected.patience = lists_tokens(target_, expected.sent.cap) ? 0 : reads_on ? expected.sent.cap : kUsualPatience;
  Response received = exchange(body, key, expected, request);
  if (received.reply) {
    const std::lock_guard lock(mutex_);
    limits_.refused.images.accepted.insert(expected.sent.images.begin(), expected.sent.images.end());
  } else {
    learn(received.reply.error(), expected.sent, request);
    if (provider.api == Api::chat && contains(received.reply.error().message, "v1/responses"))
      warn_once(fmt::format(R"({} asks for the Responses API: set api = "responses" in its provider's table.)",
                            target_.label));
  }
  if (!received.warning.empty()) warn_once(received.warning);
  return received;
}

std::optional<int64_t> Endpoint::count_input(const Request& request, size_t key) {
  if (const std::lock_guard lock(mutex_); limits_.cannot_count) return std::nullopt;
  Sent sent;
  const std::optional<CountRequest> asked =
      count_request_for(target_.provider, target_.url.path, compose(request, 0, sent));
  if (!asked) return std::nullopt;
  const Deadline deadline = request.deadline.within(kWaitForCount);
  Result<http::Response> response = client_.send(address(asked->body, key, asked->path), deadline);
  if (!response) return std::nullopt;
  if (const int status = response->status(); status != 200) {
    const std::lock_guard lock(mutex_);
    if (status == 404 || status == 405 || status == 501) limits_.cannot_count = true;
    return std::nullopt;
  }
  const std::optional<int64_t> count =
      count_in_answer(parse_json(response->read_all(kMaxCountBytes, deadline).value_or("")).value_or(Json()));
  // Some gateways answer with a placeholder.
  return count > fewest_tokens(request.messages) ? count : std::nullopt;
}

Response Endpoint::exchange(const Json& body, size_t key, const Expectation& expected, const Request& request) const {
  const Deadline& deadline = request.deadline;
  const Seconds silence = longest_silence(target_, expected.sent);
  std::optional<ResponseReader> reader;
  std::optional<Error> broken;
  {
    Result<http::Response> response = client_.send(address(body, key), deadline.within(silence));
    if (!response) return unanswered(expected, blame_silence(response.error(), deadline, silence));
    reader.emplace(expected, response->status(), response->headers(), request.on_text, request.on_output);
    broken = read_response(*response, *reader, deadline, silence);
  }
  Response received = reader->finish(broken ? std::optional(blame_silence(*broken, deadline, silence)) : std::nullopt);

  const int64_t listed = reader->partial().listed_tokens;
  if (target_.is_own_server && reader->closed_early() && listed > 0) {
    if (const auto input = count_prompt(body, deadline)) {
      received.counts = {.input = input, .output = listed};
      received.estimated = false;
    }
  }
  return received;
}

// Closing a stream early loses its token counts. Ollama still has the prompt in its cache, so sending it again to get
// its count takes only as long as one token.
std::optional<int64_t> Endpoint::count_prompt(Json body, const Deadline& deadline) const {
  body["options"]["num_predict"] = 1;
  Result<http::Response> response = client_.send(address(body, 0), deadline);
  if (!response) return std::nullopt;
  ResponseReader reader({.api = Api::ollama, .sent = {.cap = 1}}, response->status(), {}, {});
  read_response(*response, reader, deadline, Seconds::max());
  return reader.partial().counts.input;
}

bool Endpoint::learn_refused_part(std::string_view part, const Request& request) {
  if (part == kTools) {
    limits_.refuses_tools = true;
  } else if (part == kToolName) {
    limits_.refused.tool_name = true;
  } else if (part == kSignedReasoning) {
    limits_.refused.add_reasoning_of(request.messages);
  } else if (part == kAnyReasoning) {
    limits_.refused.all_reasoning = true;
  } else {
    return false;
  }
  return true;
}

void Endpoint::learn(Fault& fault, const Sent& sent, const Request& request) {
  const std::lock_guard lock(mutex_);
  if (limits_.refused.images.learn(fault, sent)) return;
  if (fault.kind == Fault::Kind::parameter && learn_refused_part(fault.parameter, request)) return;
  if (fault.kind == Fault::Kind::overflow && fault.limit) {
    limits_.context_window = std::min(*fault.limit, limits_.context_window.value_or(*fault.limit));
  } else if (fault.kind == Fault::Kind::cap_too_large) {
    limits_.max_cap = fault.limit;
  } else if (fault.kind == Fault::Kind::parameter && fault.parameter != sent.cap_field) {
    limits_.dropped.insert(fault.parameter);
  } else if (fault.kind == Fault::Kind::parameter) {
    // Every request must carry a cap, and there are only two names to try for that field.
    if (target_.provider.api != Api::chat || sent.cap_field != target_.provider.cap_field) {
      fault.kind = Fault::Kind::fatal;
    } else {
      limits_.cap_field = sent.cap_field == "max_tokens" ? "max_completion_tokens" : "max_tokens";
    }
  }
}

bool Endpoint::can_see() const {
  const std::lock_guard lock(mutex_);
  return !limits_.refused.images.cannot_see;
}

void Endpoint::warn_once(const std::string& warning) {
  const std::lock_guard lock(mutex_);
  if (limits_.warnings.insert(warning).second) notice_("warning: " + warning);
}

}  // namespace smith::llm
