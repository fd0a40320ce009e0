#include "llm/wire/fault.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/text.h"
#include "llm/wire/delay.h"
#include "llm/wire/wire.h"

namespace smith::llm {
namespace {

using Phrases = std::initializer_list<std::string_view>;

/// A provider's error, in one shape for all providers.
struct ProviderError {
  int status = 0;
  Json error;
  std::string message;
  std::string wording;  ///< The message in lower case.
  /// The whole error in lower case. Error codes are searched for here, because providers put them in different places.
  std::string all;
  std::string failed_generation;
};

bool has_any(std::string_view text, Phrases phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return contains(text, phrase); });
}

std::string without_markup(std::string_view page) {
  std::string text;
  bool in_tag = false;
  for (const char next : page) {
    in_tag = in_tag || next == '<';
    const bool blank = in_tag || std::isspace(static_cast<unsigned char>(next)) != 0;
    if (!blank || (!text.empty() && text.back() != ' ')) text += blank ? ' ' : next;
    in_tag = in_tag && next != '>';
  }
  return text;
}

std::string message_of(const Json& error) {
  if (error.is_string()) {
    const auto& text = error.get_ref<const std::string&>();
    return trim(text).starts_with('<') ? without_markup(text) : text;
  }
  for (const char* name : {"message", "detail"}) {
    const Json& found = member(error, name);
    if (found.is_null()) continue;
    // OpenRouter's own message is only "Provider returned error".
    const std::string upstream = string_member(member(error, "metadata"), "raw");
    return (found.is_string() ? found.get<std::string>() : to_text(found)) + (upstream.empty() ? "" : ": " + upstream);
  }
  return error.is_null() ? "" : to_text(error);
}

int status_within(const Json& outer, const Json& error) {
  for (const auto code : {count_member(error, "code"), count_member(outer, "status_code")}) {
    if (code >= 400 && code < 600) return static_cast<int>(*code);
  }
  const std::string names = string_member(error, "type") + string_member(error, "code");
  return contains(names, "rate_limit") ? 429 : contains(names, "invalid_request") ? 400 : 500;
}

ProviderError read_provider_error(int status, const Json& body, const Redactor& redact) {
  const Json& outer = body.is_array() && !body.empty() ? body.front() : body;
  Json error = member(outer, "error").is_null() ? outer : member(outer, "error");
  // This member holds the model's output, which could be mistaken for the server's message.
  std::string failed_generation = string_member(error, "failed_generation");
  if (error.is_object()) error.erase("failed_generation");
  const std::string message = redact(printable(trim(message_of(error))));
  return {status / 100 == 2 ? status_within(outer, error) : status,
          error,
          message,
          to_lower(message),
          to_lower(to_text(error)),
          std::move(failed_generation)};
}

std::optional<int64_t> leading_number(std::string_view text) {
  int64_t number = 0;
  const bool found = std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
  return found && number > 0 ? std::optional(number) : std::nullopt;
}

std::optional<int64_t> number_after(std::string_view text, Phrases phrases) {
  for (const std::string_view phrase : phrases) {
    const size_t at = text.find(phrase);
    if (at == std::string_view::npos) continue;
    if (const auto number = leading_number(text.substr(at + phrase.size()))) return number;
  }
  return std::nullopt;
}

size_t find_word(std::string_view text, std::string_view word) {
  const auto in_word = [&](size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  size_t at = text.find(word);
  while (at != std::string_view::npos && ((at > 0 && in_word(at - 1)) || in_word(at + word.size()))) {
    at = text.find(word, at + 1);
  }
  return at;
}

bool is_overflow(const ProviderError& said) {
  if (has_any(said.all, {"context_length_exceeded", "exceed_context_size_error"})) return true;
  if (said.status == 429) return contains(said.wording, "request too large");
  return said.status == 413 ||
         has_any(said.wording,
                 {"context length", "context window", "context size", "context limit", "prompt is too long",
                  "prompt too long", "input token count", "reduce the length of the messages",
                  "`inputs` tokens + `max_new_tokens`", "maximum model length", "maximum prompt length"});
}

std::optional<int64_t> window_in(const ProviderError& said) {
  if (const auto window = count_member(said.error, "n_ctx"); window > 0) return window;
  return number_after(said.wording, {"context length is ", "tokens > ", "tokens allowed (",
                                     "must be <= ", "too large for model with ", "): limit ", "context size ("});
}

bool is_exhausted(const ProviderError& said, const http::Headers& headers) {
  if (said.status == 402) return http::find_header(headers, "retry-after").empty();
  if (has_any(said.all,
              {"insufficient_quota", "credit_balance_exhausted", "spend_limit_exceeded", "spend_limit_reached",
               "usage_limit_exceeded", "credit balance is too low", "specified api usage limits"})) {
    return true;
  }
  // Groq's daily limit is a sliding window, and the delay that it states is right. Gemini states a short delay even
  // when the day's quota is spent.
  return said.status == 429 && has_any(said.all, {"perday", "per-day", "per day"}) &&
         !contains(said.wording, "try again in ");
}

/// The request field that the server refused: the one that the error names as its parameter, or else the first that its
/// message mentions.
std::string refused_field(const ProviderError& said, const Sent& sent) {
  std::vector<std::string> fields = sent.optional_fields;
  fields.push_back(sent.cap_field);
  const std::string wording =
      replace_all(replace_all(said.wording, "support thinking", "think"), "effort parameter", "output_config");
  const size_t location = std::min(wording.find("\"loc\""), wording.size());
  for (const std::string& text : {string_member(said.error, "param"), wording.substr(location), wording}) {
    const auto position = [&](const std::string& field) { return field.empty() ? text.npos : find_word(text, field); };
    const auto first = std::ranges::min_element(fields, {}, position);
    if (position(*first) != std::string::npos) return *first;
  }
  return {};
}

/// The largest number from `least` to below `sent` in a message that says `sent` is too much, or else half of that.
int64_t smaller_limit(std::string_view wording, int64_t sent, int64_t least) {
  int64_t best = 0;
  for (size_t at = 0; at < wording.size(); ++at) {
    const bool starts_number = at == 0 || contains(" `[(=:", wording.substr(at - 1, 1));
    const int64_t number = starts_number ? leading_number(wording.substr(at)).value_or(0) : 0;
    if (number >= least && number < sent) best = std::max(best, number);
  }
  return best > 0 ? best : sent / 2;
}

Fault about_a_field(const ProviderError& said, const Sent& sent) {
  const std::string field = refused_field(said, sent);
  if (field.empty()) return {Fault::Kind::fatal};
  if (field != sent.cap_field || has_any(said.all, {"unsupported", "not supported", "extra_forbidden", "not permitted",
                                                    "unknown", "unrecognized", "unexpected"})) {
    return {.kind = Fault::Kind::parameter, .parameter = field};
  }
  if (sent.cap < 2 || has_any(said.wording, {"below minimum", "at least", "greater than or equal", "must be greater"}))
    return {Fault::Kind::fatal};
  constexpr int64_t kLeastBelievable = 256;
  return {.kind = Fault::Kind::cap_too_large, .limit = smaller_limit(said.wording, sent.cap, kLeastBelievable)};
}

/// The output cap that the key's plan or credit allows, where the request was refused for asking more.
std::optional<int64_t> allowed_cap(const ProviderError& said, const Sent& sent) {
  constexpr int64_t kLeastUseful = 200;
  const auto limit = number_after(said.wording, {"can only afford ", "output tokens per minute (otpm): limit "});
  const bool is_busy = contains(said.wording, "rate limit reached");
  return !is_busy && limit >= kLeastUseful && limit < sent.cap ? limit : std::nullopt;
}

/// "stream" or `kSystemRole`, if the server refuses that. Many messages mention these words, so they must say more.
std::string refused_feature(const ProviderError& said, const Sent& sent) {
  const auto mentions = [&](std::string_view word) { return find_word(said.wording, word) != std::string_view::npos; };
  const bool refuses = has_any(said.wording, {"support", "enabled", "disabled", "allow", "permit", "verif", "available",
                                              "implemented", "must be", "should be", "one of", "invalid role"});
  const std::string parameter = string_member(said.error, "param");
  if (sent.streams && parameter == "stream") return parameter;
  if (!refused_field(said, sent).empty()) return {};
  // The last two are raised by chat templates that expect the user to speak first.
  if (sent.has_system_role &&
      ((refuses && (mentions("system") || has_any(said.wording, {"developer instruction", "system_instruction"}))) ||
       has_any(said.wording, {"roles must alternate", "only user and assistant roles"}))) {
    return std::string(kSystemRole);
  }
  return sent.streams && refuses && (mentions("stream") || mentions("streaming")) ? "stream" : "";
}

/// A refusal of the number of images, or of their bytes. Neither says anything about the model's window.
std::optional<Fault> excess_of_images(const ProviderError& said, const Sent& sent) {
  constexpr size_t kNotableBytes = 256 << 10;
  const int64_t count = std::ssize(sent.images);
  if (said.status == 429 || contains(said.wording, "token")) return std::nullopt;
  if (count > 1 && !contains(said.wording, "at most 0") &&
      has_any(said.wording, {"too many images", "number of images", "image(s) may be", "images, exceeding"})) {
    return Fault{.kind = Fault::Kind::parameter,
                 .parameter = std::string(kManyImages),
                 .limit = smaller_limit(said.wording, count, 1)};
  }
  if (sent.image_bytes < kNotableBytes || (said.status != 413 && !contains(said.wording, "payload size")))
    return std::nullopt;
  return Fault{.kind = Fault::Kind::parameter, .parameter = std::string(count > 1 ? kLargeImages : kImages)};
}

/// Whether a refusal of images says that the model takes none, and finds no fault with one of them.
bool takes_no_image(std::string_view wording) {
  const auto mentions = [&](std::string_view word) { return find_word(wording, word) != std::string_view::npos; };
  return has_any(wording, {"support image", "image input", "image_url is only", "unknown variant", "at most 0",
                           "multimodal", "multi-modal", " vision", "must be a string"}) &&
         std::ranges::none_of(Phrases{"format", "formats", "gif", "webp", "size", "pixels", "load", "decode"},
                              mentions);
}

/// The part of the conversation that the server refuses, if the run can go on without it.
std::string_view refused_part(const ProviderError& said, const Sent& sent) {
  const std::string& wording = said.wording;
  const std::string parameter = string_member(said.error, "param");
  // OpenAI's newer models reason even if no effort is named, so it would not help to drop the one that the user chose.
  if (sent.has_tools && contains(wording, "tools with reasoning_effort are not supported")) return kTools;
  if (said.status == 401 || said.status > 501 || std::ranges::count(sent.optional_fields, parameter) > 0) return {};
  const bool lacks = has_any(wording, {"support", "not permitted", "unknown", "unrecognized", "unexpected", "extra_"});
  if (sent.has_tools && contains(wording, "is reserved")) return kToolName;
  if (!sent.images.empty() && has_any(wording, {"image", "multimodal", "multi-modal", " vision", "must be a string"}))
    return takes_no_image(wording) ? kAnyImage : kImages;
  if (sent.has_reasoning && has_any(wording, {"signature", "encrypted", "thinking` block", "thinking block",
                                              "'reasoning' item", "type 'reasoning'", "item with id 'rs_"})) {
    return kSignedReasoning;
  }
  if (sent.has_reasoning && lacks && contains(wording, "messages") && has_any(wording, {"reasoning", "thinking"}))
    return kAnyReasoning;
  const bool needs_flag = has_any(wording, {"--enable-auto-tool-choice", "--jinja"});
  const bool names_tools = parameter == kTools || find_word(wording, kTools) != std::string_view::npos ||
                           has_any(wording, {"tool use", "tool calling", "function calling"});
  // A refusal of tools together with another parameter is mended by dropping that one.
  return sent.has_tools && (needs_flag || (lacks && names_tools && refused_field(said, sent).empty())) ? kTools : "";
}

// The order of these tests matters. A context overflow may come as 403, an empty balance as 400, and the message of a
// rate limit may mention billing.
Fault classify_error(const ProviderError& said, const http::Headers& headers, const Sent& sent) {
  if (contains(said.all, "tool_use_failed") || contains(said.wording, "error parsing tool call"))
    return {.kind = Fault::Kind::malformed, .failed_generation = said.failed_generation};
  if (contains(said.wording, kOllamaRepeatError)) return {Fault::Kind::malformed};
  if (const auto cap = allowed_cap(said, sent)) return {.kind = Fault::Kind::cap_too_large, .limit = cap};
  if (contains(said.wording, "output tokens per minute")) return {Fault::Kind::rate_limit};
  if (std::optional<Fault> fault = excess_of_images(said, sent)) return std::move(*fault);
  if (is_overflow(said)) return {.kind = Fault::Kind::overflow, .limit = window_in(said)};
  if (is_exhausted(said, headers)) return {Fault::Kind::exhausted};
  if (said.status == 429 || said.status == 402) return {Fault::Kind::rate_limit};
  if (const std::string_view part = refused_part(said, sent); !part.empty())
    return {.kind = Fault::Kind::parameter, .parameter = std::string(part)};
  // llama-server answers 500 when a chat template raises an error.
  const bool may_pass = said.status > 501 || (said.status == 500 && !has_any(said.wording, {"role", "not supported"}));
  if (std::string feature = refused_feature(said, sent); !feature.empty() && said.status != 401 && !may_pass)
    return {.kind = Fault::Kind::parameter, .parameter = std::move(feature)};
  if (said.status == 401 || has_any(said.all, {"api_key_invalid", "api key not valid", "valid api key"}) ||
      (said.status == 403 && !has_any(said.wording, {"flagged", "moderation"}))) {
    return {Fault::Kind::bad_key};
  }
  if (said.status == 400 || said.status == 415 || said.status == 422) {
    Fault fault = about_a_field(said, sent);
    // A server for a model that cannot see may only say that the content is invalid.
    if (fault.kind != Fault::Kind::fatal || sent.images.empty()) return fault;
    return {.kind = Fault::Kind::parameter, .parameter = std::string(kImages)};
  }
  const std::string should_retry = http::find_header(headers, "x-should-retry");
  const bool passes = said.status == 408 || said.status == 409 || (said.status >= 500 && said.status != 501);
  return {should_retry == "true" || (passes && should_retry != "false") ? Fault::Kind::transient : Fault::Kind::fatal};
}

}  // namespace

Fault classify(int status, const http::Headers& headers, const Json& body, const Sent& sent, const Redactor& redact) {
  const ProviderError said = read_provider_error(status, body, redact);
  Fault fault = classify_error(said, headers, sent);
  if (fault.kind == Fault::Kind::rate_limit || fault.kind == Fault::Kind::transient)
    fault.wait = stated_delay(headers, said.error, said.wording);
  if (fault.kind == Fault::Kind::rate_limit && !fault.wait) fault.wait = time_to_reset(headers, said.error);

  constexpr size_t kMaxMessageBytes = 600;
  fault.message = status / 100 == 2 ? "the server reported a failure" : fmt::format("HTTP {}", status);
  if (!said.message.empty())
    fault.message += ": " + replace_all(first_bytes(said.message, kMaxMessageBytes), "\n", " ");
  return fault;
}

}  // namespace smith::llm
