#include "agent/formats/reply.h"

#include <algorithm>
#include <cctype>

#include "agent/formats/python_text.h"
#include "agent/formats/quotation.h"
#include "agent/formats/reply_layout.h"
#include "agent/formats/tool_call.h"
#include "base/text.h"

namespace smith::agent {
namespace {

constexpr std::string_view kUseABlock = "Write Python in one ```python block.";
constexpr std::string_view kWasCut = "Your reply was cut off before its code was complete, so nothing ran. Be brief.";
constexpr std::string_view kWasCutEarly = "Your reply was cut off, so nothing ran. Be brief, and stop after the code.";
constexpr size_t kMaxThoughtBytes = 2'000;
/// Each place where bare code may start can cost a pass over the reply, so a long reply gets fewer tries.
constexpr size_t kBareSearchBytes = 1'000'000;

/// What a block is for, from the least to the most likely to be the model's action.
enum class Use { none, quotation, definitions, action };

bool is_diff(std::string_view text) {
  text = trim(text);
  return text.starts_with("--- ") || text.starts_with("diff --git") || text.starts_with("@@");
}

/// Whether the statement has a result that the model must see before it can go on.
bool acts(const Statement& statement) {
  return statement.calls() || statement.first_word() == "assert" || contains(statement.shape, "print(") ||
         contains(statement.shape, "final_answer(") || contains(statement.shape, "give_up(");
}

bool imports(const Statement& statement) {
  return statement.first_word() == "import" ||
         (statement.first_word() == "from" && contains(statement.shape, "import"));
}

Use use_of(const Block& block, std::string_view code) {
  const std::vector<Statement> statements = statements_of(code);
  if (statements.empty() || is_diff(code) || (!block.tagged_python() && !block.tag.empty())) return Use::none;
  if (code.starts_with("Traceback (") || code.starts_with("File \"") || code.starts_with(">>>")) return Use::none;
  if (block.tag.empty() && 2 * std::ranges::count_if(statements, &Statement::plausible) <= std::ssize(statements))
    return Use::none;
  const Statement& first = statements.front();
  if (first.complete && !first.plausible()) return Use::quotation;

  bool in_definition = false;
  bool fragment = false;
  for (const Statement& statement : statements) {
    if (!statement.indented()) in_definition = statement.defines();
    if (in_definition) continue;
    fragment = fragment || statement.first_word() == "return" || contains(statement.shape, "self.");
    if (!fragment && acts(statement)) return Use::action;
  }
  if (!fragment && (first.defines() || first.assigns() || imports(first) || first.shape.starts_with('@')))
    return Use::definitions;
  return block.tag.empty() ? Use::none : Use::quotation;
}

/// A block's code ends at an end marker that models learned from other agents. If the block has no closing fence, it
/// also ends where a paragraph of prose begins.
std::string_view code_of(const Block& block) {
  const std::string_view body = block.body;
  for (const Statement& statement : statements_of(body)) {
    if (statement.indented()) continue;
    const auto at = static_cast<size_t>(statement.text.data() - body.data());
    const bool marker = statement.shape == "end_code" || statement.shape.starts_with("<end_code");
    const bool prose = std::isupper(static_cast<unsigned char>(statement.text[0])) != 0 && !statement.plausible() &&
                       (body.substr(0, at).ends_with("\n\n") || statement.text.starts_with("Observation:"));
    if (marker || (prose && !block.closed)) return body.substr(0, at);
  }
  return body;
}

struct Candidate {
  const Block* block;
  std::string code;
  Use use;
};

std::vector<Candidate> candidates_of(const Layout& layout) {
  std::vector<Candidate> candidates;
  for (const Block& block : layout.blocks) {
    std::string code = tidy_code(code_of(block));
    const Use use = use_of(block, code);
    if (use != Use::none) candidates.push_back({&block, std::move(code), use});
  }
  // If some block is tagged as Python, a block with no tag is output or an example.
  const auto drop_if_any = [&](auto keep) {
    if (std::ranges::any_of(candidates, keep)) std::erase_if(candidates, std::not_fn(keep));
  };
  drop_if_any([](const Candidate& each) { return each.use != Use::quotation; });
  drop_if_any([](const Candidate& each) { return each.block->tagged_python(); });
  return candidates;
}

/// Removes the blocks that the model quotes before the one with which it acts. Returns whether there were any.
bool drop_leading_quotations(std::vector<Candidate>& candidates, Ending ending) {
  size_t quoted = 0;
  for (size_t at = 1; at < candidates.size(); ++at) {
    const Candidate& later = candidates[at];
    const auto is_quoted = [&](const Candidate& each) {
      return is_quoted_before(each.block->lead, each.code, later.code);
    };
    if (!std::all_of(candidates.begin(), candidates.begin() + static_cast<ptrdiff_t>(at), is_quoted)) break;
    const bool is_whole = later.block->closed || ending != Ending::cut;
    if (later.use == Use::action && is_whole && !trim(later.block->lead).empty()) quoted = at;
  }
  candidates.erase(candidates.begin(), candidates.begin() + static_cast<ptrdiff_t>(quoted));
  return quoted > 0;
}

/// Chooses the blocks to run, and returns the highest `Use` among them. For example, a reply has a block that defines
/// `f`, some prose, a block that calls `f`, more prose, and a third block. The first two run. The third does not,
/// because the model wrote it without having seen the result of the call. With no prose before it, it would run too.
Use take_blocks(const Layout& layout, Ending ending, size_t reply_bytes, Action& action) {
  std::vector<Candidate> candidates = candidates_of(layout);
  if (drop_leading_quotations(candidates, ending))
    action.notes.emplace_back("Your first code was taken for a quotation, and did not run.");
  std::vector<std::string> taken;
  Use best = Use::none;
  bool left_out = false;
  const Block* previous = nullptr;
  for (const auto& [block, code, use] : candidates) {
    if (std::ranges::find(taken, code) != taken.end()) continue;
    const bool follows = previous != nullptr && block == previous + 1 && trim(block->lead).empty();
    left_out = (ending == Ending::cut && !block->closed) || (best == Use::action && !follows) || best == Use::quotation;
    if (left_out) break;
    if (taken.empty()) {
      action.thought = block->lead;
      action.trailing_bytes = reply_bytes - block->end;
    }
    if (!block->closed && ending == Ending::whole) action.notes.emplace_back("Your code block was not closed. It ran.");
    if (block->tag.empty()) action.notes.emplace_back("Your code block had no `python` tag. It ran as Python.");
    taken.push_back(code);
    best = std::max(best, use);
    previous = block;
  }
  // A later block that looked like a quotation may have been meant to call these definitions.
  const auto is_later_quotation = [&](const Block& block) {
    return &block > previous && block.tagged_python() && use_of(block, tidy_code(code_of(block))) == Use::quotation;
  };
  if (best == Use::definitions && std::ranges::any_of(layout.blocks, is_later_quotation)) left_out = true;
  if (taken.size() > 1) action.notes.push_back(fmt::format("{} code blocks ran as one.", taken.size()));
  if (left_out && !taken.empty()) action.notes.emplace_back("Your later code blocks did not run. Write one at a time.");
  action.code = join(taken, "\n\n");
  return best;
}

/// The statements that `text` starts with, if they are clearly code.
std::string_view leading_code(std::string_view text) {
  size_t end = 0;
  bool clear = false;
  bool needs_body = false;
  for (size_t at = 0; at < text.size();) {
    const Statement statement = first_statement(text.substr(at));
    at += statement.text.size() + 1;
    if (statement.shape.empty()) continue;
    if (!statement.plausible() || (end == 0 && (statement.indented() || statement.shape.starts_with('[')))) {
      if (statement.indented() && end > 0) return {};  // Half a function must not run.
      break;
    }
    clear = clear || statement.defines() || (statement.calls() && statement.shape.ends_with(')')) || imports(statement);
    needs_body = statement.shape.ends_with(':');
    end = at - 1;
  }
  return clear && !needs_body ? text.substr(0, end) : std::string_view();
}

/// Finds code that has no fence. It may be on lines of its own, or directly follow the last sentence.
std::string_view bare_code(std::string_view prose) {
  // If a call has an unclosed bracket or quote, run it anyway: the syntax error is the best feedback.
  if (const Statement first = first_statement(trim(prose)); first.calls() && !first.complete) return trim(prose);
  const size_t max_starts = 1 + kBareSearchBytes / (prose.size() + 1);
  size_t starts = 0;
  for (const std::string_view line : split(prose, '\n')) {
    if (line.empty() || line.starts_with(' ') || ++starts > max_starts) continue;
    const std::string_view code = leading_code(prose.substr(static_cast<size_t>(line.data() - prose.data())));
    if (!code.empty()) return code;
  }
  starts = 0;
  for (size_t at = 1; at < prose.size() && starts < max_starts; ++at) {
    if (prose[at - 1] != '.' && prose[at - 1] != ':') continue;
    const std::string_view rest = prose.substr(at);
    const std::string_view name = rest.substr(0, name_length(rest));
    if (name != "print" && !contains(name, "_")) continue;
    ++starts;
    const std::string_view code = leading_code(rest);
    const std::string_view after = trim(rest.substr(code.size()));
    if (!code.empty() && first_statement(code).calls() && (after.empty() || after.starts_with("<end_code")))
      return code;
  }
  return {};
}

void take_bare_code(std::string_view prose, std::string_view code, Action& action) {
  action.thought = prose.substr(0, static_cast<size_t>(code.data() - prose.data()));
  action.code = tidy_code(code);
  action.notes = {fmt::format("Your code had no fence. It ran. {}", kUseABlock)};
}

void take_tool_calls(std::string_view thought, std::string code, Action& action) {
  action = {.thought = std::string(thought), .code = std::move(code)};
  action.notes = {fmt::format("Your tool call ran as Python. Tools are Python functions. {}", kUseABlock)};
}

std::string why_no_code(const Layout& layout, std::string_view reply, Ending ending) {
  if (ending == Ending::cut) return std::string(kWasCut);
  const auto explain = [](std::string_view why) { return fmt::format("{} {}", why, kUseABlock); };
  if (trim(reply).empty()) return explain("Your reply was empty.");
  if (layout.unfinished_reasoning) return explain("Your reasoning never ended, and code inside it does not run.");
  if (layout.invented_observation) return explain("You wrote an observation yourself, so nothing after it ran.");
  const auto has_diff = [](const Block& block) { return block.tag == "diff" || is_diff(block.body); };
  if (is_diff(layout.tail) || std::ranges::any_of(layout.blocks, has_diff))
    return explain("A diff does not run, and changes nothing.");
  for (const Block& block : layout.blocks)
    if (!block.tag.empty() && !block.tagged_python())
      return explain(fmt::format("A `{}` block does not run.", valid_utf8(first_bytes(block.tag, 20))));
  return explain("No code was found in your reply.") + " To finish, call final_answer(answer) in it.";
}

/// Looks for code in a reply that has no fenced block to run.
void take_unfenced(const Layout& layout, Ending ending, Action& action) {
  for (const Block& block : layout.blocks) {
    if (block.tag != "json" && block.tag != "xml" && block.tag != "tool_call" && !block.tag.empty()) continue;
    if (auto calls = python_for_tool_calls(block.body)) return take_tool_calls(block.lead, std::move(*calls), action);
  }
  const std::string_view prose = layout.blocks.empty() ? layout.tail : layout.blocks.front().lead;
  action.thought = prose;
  if (ending == Ending::cut || is_diff(prose)) return;
  if (const std::string_view code = bare_code(prose); !code.empty()) take_bare_code(prose, code, action);
}

}  // namespace

std::string Action::canonical() const {
  if (code.empty()) return thought.empty() ? "..." : thought;  // Servers refuse an empty message.
  return fmt::format("{}{}```python\n{}\n```", thought, thought.empty() ? "" : "\n", code);
}

Action parse_action(std::string_view reply, Ending ending) {
  const std::string text = replace_all(valid_utf8(reply), "\r\n", "\n");
  Action action;
  if (ending == Ending::cut_maybe_reasoning) {
    if (lay_out(text).reasoned) return parse_action(reply, Ending::cut);
    return {.thought = std::string(trim(first_bytes(text, kMaxThoughtBytes))), .notes = {std::string(kWasCutEarly)}};
  }
  // In a reply that is all code, a fence or a tag is inside a string.
  if (const std::string_view code = leading_code(text);
      ending != Ending::cut && !code.empty() && code.size() >= trim_end(text).size()) {
    take_bare_code(text, code, action);
    return action;
  }

  const Layout layout = lay_out(text);
  const Use use = take_blocks(layout, ending, text.size(), action);
  if (use != Use::action && !layout.tool_calls.empty() && ending != Ending::cut) {
    take_tool_calls(layout.tail, layout.tool_calls, action);
  } else if (use == Use::none) {
    take_unfenced(layout, ending, action);
  } else if (!layout.tool_calls.empty()) {
    action.notes.emplace_back("The tool call after your code block did not run.");
  }

  if (action.code.empty()) {
    action.notes = {why_no_code(layout, text, ending)};
  } else if (layout.invented_observation) {
    action.notes.emplace_back("The result that you wrote after your code was ignored. Stop after the code.");
  }
  action.thought = std::string(trim(first_bytes(action.thought, kMaxThoughtBytes)));
  action.reasoned = layout.reasoned;
  return action;
}

std::optional<Action> parse_words(std::string_view reply) {
  const std::string text = replace_all(valid_utf8(reply), "\r\n", "\n");
  const Layout layout = lay_out(text);
  if (layout.unfinished_reasoning || !layout.tool_calls.empty()) return std::nullopt;
  const auto is_meant_to_run = [&](const Block& block) {
    if (!block.tagged_python() || block.tag == "py") return false;
    const bool ends_reply = &block == &layout.blocks.back() && trim(layout.tail).empty();
    return ends_reply || use_of(block, tidy_code(code_of(block))) == Use::action;
  };
  if (std::ranges::any_of(layout.blocks, is_meant_to_run)) return std::nullopt;
  if (const Action action = parse_action(text); !action.code.empty()) {
    const bool is_all_code = layout.blocks.empty() && action.thought.empty() && contains(action.code, "print(");
    if (is_all_code || calls_a_tool(action.code)) return std::nullopt;
  }
  const std::string_view first = layout.blocks.empty() ? layout.tail : layout.blocks.front().lead;
  const std::string_view words = trim(std::string_view(text).substr(static_cast<size_t>(first.data() - text.data())));
  if (words.empty()) return std::nullopt;
  return Action{.thought = std::string(words), .reasoned = layout.reasoned, .is_answer = true};
}

}  // namespace smith::agent
