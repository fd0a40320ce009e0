#include "agent/formats/reply_layout.h"

#include <algorithm>
#include <span>
#include <utility>

#include "agent/formats/python_text.h"
#include "agent/formats/quotation.h"
#include "agent/formats/tool_call.h"
#include "base/text.h"

namespace smith::agent {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
// How many fences and tool calls are examined. Each may cost a pass over the reply.
constexpr int kMaxBlocks = 64;
constexpr int kMaxCallProbes = 8;

using Markers = std::span<const std::string_view>;
// Some models lose the bracket of "<thought>".
constexpr std::string_view kReasoningStarts[] = {"<think>",     "<thinking>",        "<thought",
                                                 "<reasoning>", "[THINK]",           "<seed:think>",
                                                 "◁think▷",     "<|channel>thought", "<|channel|>analysis"};
constexpr std::string_view kReasoningEnds[] = {"</think>",     "</thinking>", "</thought>",
                                               "</reasoning>", "[/THINK]",    "</seed:think>",
                                               "◁/think▷",     "<channel|>",  "<|channel|>final<|message|>"};
constexpr std::string_view kObservations[] = {"Observation:", "**Observation", "<observation>", "<tool_response>"};
/// These mark a made-up observation, but only after some code. Before that they are ordinary words.
constexpr std::string_view kResults[] = {"Output:", "Result:", "Execution logs:", "[SANDBOX]", "<output>", "```output"};

size_t marker_length(std::string_view text, Markers markers) {
  const auto found = std::ranges::find_if(markers, [&](std::string_view marker) { return text.starts_with(marker); });
  return found == markers.end() ? 0 : found->size();
}

/// Whether a string has no closing quote, and so runs on into the next code block. Its first fence then closes a block,
/// whereas Markdown inside a real string starts with an opening fence.
bool runs_into_next_block(std::string_view literal) {
  const size_t first = literal.find("\n```");
  if (first == kNowhere || !literal.substr(first).starts_with("\n```\n")) return false;
  const size_t second = literal.find("\n```", first + 1);
  return second != kNowhere && (second == first + 4 || literal.substr(second).starts_with("\n```python\n"));
}

/// Whether `rest` begins inside an argument of an XML tool call.
bool is_in_an_argument(std::string_view rest) {
  return std::min(rest.find("</parameter>"), rest.find("</arg_value>")) <
         std::min(rest.find("<parameter"), rest.find("<arg_value>"));
}

/// The position after a tag such as </think> that has no opening tag before it. The tag must begin or end its line.
size_t after_lone_reasoning_end(std::string_view text) {
  for (size_t at = 0; at < text.size() && marker_length(text.substr(at), kReasoningStarts) == 0; ++at) {
    const size_t length = marker_length(text.substr(at), kReasoningEnds);
    if (length == 0 || is_in_a_sentence(text, at, length)) continue;
    const std::string_view rest = text.substr(at + length);
    if (text.substr(0, at).ends_with('\n') || rest.empty() || rest.starts_with('\n'))
      return is_in_an_argument(rest) ? kNowhere : at + length;
  }
  return kNowhere;
}

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  Layout scan() {
    scan_until_stopped();
    // If the chat template opened the reasoning, a tool call or a made-up result may come before the tag that ends it.
    if (const size_t end = layout_.reasoned ? kNowhere : after_lone_reasoning_end(rest()); end != kNowhere) {
      take_all_so_far_for_reasoning();
      resume_at(at_ + end);
      scan_until_stopped();
    }
    layout_.tail = text_.substr(prose_, at_ - prose_);
    return std::move(layout_);
  }

 private:
  void scan_until_stopped() {
    while (at_ < text_.size() && std::ssize(layout_.blocks) < kMaxBlocks && !meets_observation() &&
           !meets_tool_call()) {
      if (skip_reasoning() || read_block()) continue;
      const char c = text_[at_++];
      line_start_ = c == '\n' || (line_start_ && (c == ' ' || c == '\t'));
      started_ = started_ || !line_start_;
    }
  }

  void take_all_so_far_for_reasoning() {
    layout_ = {.reasoned = true};
    started_ = false;
    json_probes_ = call_probes_ = 0;
  }

  [[nodiscard]] std::string_view rest() const { return text_.substr(at_); }

  void resume_at(size_t position) {
    at_ = prose_ = position;
    line_start_ = true;
  }

  /// At the very start of a reply, "Observation:" refers to the real observation of the step before.
  bool meets_observation() {
    if (!line_start_ || !started_) return false;
    const bool after_code = !layout_.blocks.empty() && layout_.blocks.back().tagged_python();
    layout_.invented_observation =
        marker_length(rest(), kObservations) > 0 || (after_code && marker_length(rest(), kResults) > 0);
    return layout_.invented_observation;
  }

  bool meets_tool_call() {
    if (!may_start_tool_call(rest(), line_start_)) return false;
    // Prose may hold a lot of JSON that is not a tool call. That must not use up the tries for a tagged call after it.
    const bool bare = rest().starts_with('{') || rest().starts_with("[{");
    if (++(bare ? json_probes_ : call_probes_) > kMaxCallProbes) return false;
    layout_.tool_calls = python_for_tool_calls(rest()).value_or("");
    return !layout_.tool_calls.empty();
  }

  bool skip_reasoning() {
    const size_t opening = marker_length(rest(), kReasoningStarts);
    if (opening > 0 && (line_start_ || rest().substr(opening).starts_with('\n'))) {
      size_t end = at_;
      while (end < text_.size() && marker_length(text_.substr(end), kReasoningEnds) == 0) ++end;
      if (started_ && end == text_.size() && is_in_a_sentence(text_, at_, opening)) return false;
      layout_.reasoned = true;
      layout_.unfinished_reasoning = end == text_.size();
      resume_at(end + marker_length(text_.substr(end), kReasoningEnds));
      return true;
    }
    const size_t length = marker_length(rest(), kReasoningEnds);
    if (length == 0 || is_in_a_sentence(text_, at_, length)) return false;
    // If the chat template opened the reasoning, the reply has only the closing tag. Everything before it is reasoning.
    if (!layout_.reasoned) take_all_so_far_for_reasoning();
    resume_at(at_ + length);
    return true;
  }

  /// Where a block's body ends: at its closing fence, at a tag that ends reasoning, or nowhere. In Python, a fence or a
  /// tag inside a string does not count.
  [[nodiscard]] size_t end_of_body(size_t start, std::string_view fence, bool python) const {
    for (size_t at = start; at < text_.size();) {
      const std::string_view here = text_.substr(at);
      if (here.starts_with(fence) || marker_length(here, kReasoningEnds) > 0) return at;
      if (python && (here[0] == '"' || here[0] == '\'')) {
        const size_t quote = std::exchange(at, end_of_string(text_, at));
        // A string that is never closed is the model's mistake, and the syntax error should be about that block alone.
        if (at == kNowhere || runs_into_next_block(text_.substr(quote, at - quote)))
          return end_of_body(start, fence, false);
      } else if (python && here[0] == '#') {
        const std::string_view comment = here.substr(0, here.find('\n'));
        at += comment.size() - (comment.size() == here.size() && comment.ends_with(fence) ? fence.size() : 0);
      } else {
        ++at;
      }
    }
    return kNowhere;
  }

  /// Reads an opening fence, sets `body` to where the body starts, and returns the fence that will close the block.
  /// Returns nothing if this is not the start of a block.
  std::string_view read_opening_fence(Block& block, size_t& body) const {
    const std::string_view here = rest();
    if (line_start_ && here.starts_with("<code>")) {
      block.tag = "python";
      body = at_ + 6;
      return "</code>";
    }
    if (!here.starts_with("```") && !(line_start_ && here.starts_with("~~~"))) return {};
    if (at_ > prose_ && text_[at_ - 1] == here[0]) return {};
    const std::string_view fence = here.substr(0, here.find_first_not_of(here[0]));
    const std::string_view line = here.substr(fence.size(), here.find('\n') - fence.size());
    const std::string_view info = trim(line);
    block.tag = to_lower(info.substr(0, info.find_first_of(" :{")));
    body = at_ + fence.size() + line.size();
    if (block.tagged_python() && contains(info, fence)) {  // The whole block is on one line.
      body = static_cast<size_t>(info.data() - text_.data()) + block.tag.size();
    } else if (!line_start_ && info.size() > block.tag.size()) {
      return {};  // This is a sentence that mentions a fence.
    }
    return fence;
  }

  bool read_block() {
    Block block{.lead = text_.substr(prose_, at_ - prose_)};
    size_t start = 0;
    const std::string_view fence = read_opening_fence(block, start);
    if (fence.empty()) return false;
    size_t end = std::min(end_of_body(start, fence, block.tag.empty() || block.tagged_python()), text_.size());
    // A block of other text may show a tag that ends reasoning.
    if (const size_t close = text_.find(fence, end); !block.tagged_python() && close != kNowhere) {
      const std::string_view after_close = text_.substr(close + fence.size());
      if (after_close.empty() || after_close.starts_with('\n')) end = close;
    }
    block.body = text_.substr(start, end - start);
    const std::string_view after = text_.substr(end);
    block.closed = after.starts_with(fence) && !after.starts_with("```python\n");
    block.end = block.closed ? end + fence.size() : end;
    resume_at(block.end);
    started_ = true;
    layout_.blocks.push_back(std::move(block));
    return true;
  }

  std::string_view text_;
  Layout layout_;
  size_t at_ = 0;
  size_t prose_ = 0;  ///< Where the prose that is being read began.
  /// Whether there is only indentation between `at_` and the start of its line, or the last fence.
  bool line_start_ = true;
  bool started_ = false;  ///< Whether the reply has had anything but white space and reasoning so far.
  int json_probes_ = 0;
  int call_probes_ = 0;
};

}  // namespace

bool Block::tagged_python() const {
  return tag.starts_with("python") || tag == "py" || tag == "py3" || tag == "ipython" || tag == "tool_code";
}

Layout lay_out(std::string_view reply) { return Scanner(reply).scan(); }

}  // namespace smith::agent
