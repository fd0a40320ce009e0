#include "llm/wire/response_reader.h"

#include <algorithm>

#include "base/text.h"
#include "llm/wire/finish_reason.h"
#include "llm/wire/refused_call.h"
#include "llm/wire/reply_items.h"

namespace smith::llm {
namespace {

constexpr size_t kMaxRefusalBytes = 64 << 10;
/// This bounds the output of a server that sends many tokens in one piece. No real text has so many bytes per token.
constexpr int64_t kMostBytesPerToken = 32;
/// If a stream's pieces average no more bytes than this, each piece is taken to be one token.
constexpr int64_t kMostBytesInLonePiece = 6;
constexpr std::string_view kUseOllamaApi = "Name the model as ollama/NAME, without --base-url, to have that refused";

const Counts kNoWork{.input = 0, .output = 0};

Response charged_in_full(const Expectation& expected, Fault fault) {
  return {tl::unexpected(std::move(fault)),
          {.input = expected.max_input_tokens, .output = expected.sent.cap, .input_is_a_bound = true},
          true};
}

/// OpenAI may answer with an error, in place of a reply that is cut, when reasoning has taken the whole cap.
bool says_that_cap_was_reached(const Fault& fault) {
  return contains(fault.message, "or model output limit was reached");
}

Response cut_while_reasoning(const Expectation& expected) {
  Response received = charged_in_full(expected, {});
  received.reply = Reply{.truncated = true};
  return received;
}

Fault fault_of(const Error& error) {
  if (error.cause == Cause::timeout || error.cause == Cause::cancelled) return {Fault::Kind::deadline, error.message};
  if (error.cause == Cause::input) return {Fault::Kind::fatal, error.message};
  return {http::was_never_sent(error) ? Fault::Kind::unreachable : Fault::Kind::transient, error.message};
}

}  // namespace

int64_t count_words(std::string_view text, size_t from) {
  int64_t words = 0;
  for (size_t at = std::max<size_t>(from, 1); at < text.size(); ++at) {
    words += text[at - 1] == ' ' && text[at] != ' ' ? 1 : 0;
  }
  return words;
}

Response unanswered(const Expectation& expected, const Error& error) {
  if (http::was_never_sent(error)) return {tl::unexpected(fault_of(error)), kNoWork};
  return charged_in_full(expected, fault_of(error));
}

ResponseReader::ResponseReader(Expectation expected, int status, http::Headers headers, ReplyText::Listener on_text,
                               std::function<void(std::string_view)> on_output)
    : expected_(std::move(expected)),
      status_(status),
      headers_(std::move(headers)),
      redact_reply_(expected_.keys, kShortestKeyInReply),
      redact_error_(expected_.keys, kShortestKeyInError),
      reply_text_(redact_reply_, std::move(on_text)),
      decoder_(expected_.api, [this] { on_message(); }),
      on_output_(std::move(on_output)) {}

void ResponseReader::feed(std::string_view bytes) {
  if (status_ / 100 != 2) {
    refusal_ += bytes.substr(0, kMaxRefusalBytes - refusal_.size());
  } else if (!unreadable_) {
    if (Result<> fed = decoder_.feed(bytes); !fed) unreadable_ = fed.error();
  }
}

void ResponseReader::on_message() {
  if (partial().output_bytes() == seen_bytes_) return;
  seen_bytes_ = partial().output_bytes();
  ++pieces_;
  if (on_output_) on_output_(take_new_reasoning());
  words_ += count_words(partial().text, std::exchange(seen_text_, partial().text.size())) +
            count_words(partial().reasoning, std::exchange(seen_reasoning_, partial().reasoning.size()));
  if (reply_text_.closed()) ++unwanted_pieces_;
  if (!overran()) reply_text_.update(partial().text, false);
}

/// The last word waits until it is whole, since it may be the start of a key.
std::string ResponseReader::take_new_reasoning() {
  const std::string_view all = partial().reasoning;
  std::string_view fresh = all.substr(std::min(shown_reasoning_, all.size()));
  if (all.size() > seen_reasoning_ && partial().text.size() == seen_text_) {
    const size_t space = all.substr(seen_reasoning_).find_last_of(" \n");
    fresh = space == std::string_view::npos ? "" : all.substr(0, seen_reasoning_ + space + 1).substr(shown_reasoning_);
  }
  shown_reasoning_ += fresh.size();
  return redact_reply_(std::string(fresh));
}

bool ResponseReader::overran() const {
  const int64_t cap = expected_.sent.cap;
  if (!partial().finish.empty() && partial().counts.output.value_or(cap + 1) <= cap) return false;
  // A call's name comes in a piece of its own, which a server need not count as a token.
  return pieces_ - std::ssize(partial().calls) > cap || words_ / kMostWordsPerToken > cap ||
         static_cast<int64_t>(seen_bytes_) / kMostBytesPerToken > cap;
}

bool ResponseReader::counted_too_little() const {
  return partial().counts.input && partial().counts.input < expected_.min_input_tokens;
}

bool ResponseReader::wants_more() const {
  if (status_ / 100 != 2) return refusal_.size() < kMaxRefusalBytes;
  if (unreadable_ || partial().ended) return false;
  if (!partial().finish.empty()) return true;
  return !overran() && (!reply_text_.closed() || unwanted_pieces_ < expected_.patience);
}

Response ResponseReader::finish(const std::optional<Error>& broken) {
  if (status_ / 100 != 2) return with_refused_call(judge_refusal());
  if (!broken && wants_more()) {
    if (Result<> finished = decoder_.finish(); !finished) unreadable_ = finished.error();
  }
  if (!partial().finish.empty() && !overran()) reply_text_.update(partial().text, true);
  Response received;
  if (std::optional<Fault> fault = find_fault(broken)) {
    if (says_that_cap_was_reached(*fault)) return cut_while_reasoning(expected_);
    received.reply = tl::unexpected(std::move(*fault));
  } else {
    received.reply = reply();
  }
  settle(received);
  if (partial().cuts_prompts) {
    received.warning =
        fmt::format("This server is Ollama, which cuts a long prompt without saying so. {}.", kUseOllamaApi);
  } else if (counted_too_little()) {
    received.warning = "The server counted far fewer tokens than the prompt has, so it may have truncated the prompt.";
  }
  return with_refused_call(std::move(received));
}

Response ResponseReader::with_refused_call(Response received) const {
  if (received.reply) return received;
  std::optional<item::ToolCall> call = call_in_failed_generation(received.reply.error().failed_generation);
  if (!call) return received;
  call->name = redact_reply_(call->name);
  call->arguments = redact_reply_(call->arguments);
  received.reply = Reply{.items = {std::move(*call)}};
  return received;
}

Response ResponseReader::judge_refusal() const {
  const std::string text = valid_utf8(refusal_);
  Fault fault = classify(status_, headers_, parse_json(SurrogateJoiner()(text)).value_or(Json(text)), expected_.sent,
                         redact_error_);
  if (says_that_cap_was_reached(fault)) return cut_while_reasoning(expected_);
  if (status_ / 100 == 3) {
    const std::string location = redact_error_(printable(http::find_header(headers_, "location")));
    fault.message = fmt::format(
        "HTTP {}: a redirect to {}, which is not followed, since it would take the key and the "
        "prompt along. If that address is right, use it instead",
        status_, first_bytes(split(location, '?').front(), 200));
  }
  // After a gateway's timeout the model may still be working, so the request may be billed in full.
  if (fault.kind == Fault::Kind::malformed || status_ == 504 || status_ == 524)
    return charged_in_full(expected_, std::move(fault));
  return {tl::unexpected(std::move(fault)), kNoWork};
}

std::optional<Fault> ResponseReader::find_fault(const std::optional<Error>& broken) const {
  const PartialResponse& said = partial();
  if (said.cuts_prompts && counted_too_little()) {
    return Fault{Fault::Kind::overflow,
                 fmt::format("the server truncated the prompt to {} tokens. {}", *said.counts.input, kUseOllamaApi)};
  }
  if (reply_text_.closed()) return std::nullopt;
  if (!said.error.is_null() && !was_stopped_for_repeating(said))
    return classify(status_, headers_, said.error, expected_.sent, redact_error_);
  if (overran()) {
    return Fault{Fault::Kind::malformed,
                 fmt::format("the server ignored the output cap of {} tokens, so the reply was cut off and not used",
                             expected_.sent.cap)};
  }
  if (!said.finish.empty()) return fault_in_ending();
  if (unreadable_) return Fault{Fault::Kind::transient, "the server sent " + unreadable_->message};
  if (broken) return fault_of(*broken);
  if (was_stopped_for_repeating(said)) return std::nullopt;
  return Fault{Fault::Kind::transient, "the response ended before the reply was complete"};
}

std::optional<Fault> ResponseReader::fault_in_ending() const {
  if (std::optional<Fault> fault = fault_in_finish_reason(partial(), redact_error_)) return fault;
  const bool only_reasoned = trim(reply_text_.text()).empty() && partial().calls.empty() &&
                             !(partial().reasoning.empty() && reply_text_.thoughts().empty());
  if (partial().finish == "stop" && expected_.sent.has_stop && only_reasoned) {
    return Fault{.kind = Fault::Kind::parameter,
                 .message = "the stop text ended the reply inside its reasoning",
                 .parameter = "stop"};
  }
  return std::nullopt;
}

Reply ResponseReader::reply() const {
  return {reply_items(partial(), reply_text_, redact_reply_),
          !reply_text_.closed() && was_truncated(partial(), expected_.sent, pieces_)};
}

void ResponseReader::settle(Response& received) const {
  const PartialResponse& said = partial();
  Counts& counts = received.counts = said.counts;
  const Fault::Kind kind = received.reply ? Fault::Kind::transient : received.reply.error().kind;
  const bool turned_away = !said.error.is_null() && kind != Fault::Kind::transient && kind != Fault::Kind::malformed;
  if (turned_away && seen_bytes_ == 0 && !counts.input) {
    counts = kNoWork;
    return;
  }
  // A count is not final if it came before the end of the response, or if it says 0 tokens although there was text.
  const bool final = !said.finish.empty() && (counts.output > 0 || seen_bytes_ == 0);
  const int64_t running = counts.output.value_or(0);
  if (!final) counts.output.reset();
  // The server itself says that it failed, and before any output. A stream that only breaks off is another matter,
  // because the model may have been reasoning unseen, and may go on.
  const bool reported_failure =
      !received.reply && kind != Fault::Kind::malformed && !(said.error.is_null() && said.finish.empty());
  const bool began_to_reason =
      std::ranges::any_of(said.parts, [](const auto& part) { return part.second.is_reasoning; });
  if (!counts.output && reported_failure && seen_bytes_ == 0 && !began_to_reason) counts.output = running;
  received.estimated = !counts.input || !counts.output;
  if (received.estimated) counts.cost_usd.reset();
  counts.input_is_a_bound = !counts.input;
  if (!counts.input) counts.input = expected_.max_input_tokens;
  if (counts.output) return;

  // The slack covers tokens that have no text: the end of the turn, and the markers around reasoning or a tool call.
  constexpr int64_t kSlack = 8;
  // One token per byte is about four times too many. If the server ignored the cap, nothing else limits that estimate,
  // so count the pieces where possible.
  const auto bytes = static_cast<int64_t>(seen_bytes_);
  const bool by_pieces = overran() && bytes <= pieces_ * kMostBytesInLonePiece;
  const int64_t visible = std::max(running, by_pieces ? pieces_ : bytes) + kSlack * (1 + std::ssize(said.calls));
  const int64_t cap = expected_.sent.cap;
  counts.output = overran() ? visible : expected_.hides_reasoning ? cap : std::min(visible, cap);
}

}  // namespace smith::llm
