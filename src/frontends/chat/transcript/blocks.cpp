#include "frontends/chat/transcript/blocks.h"

#include <algorithm>

#include "base/first_few.h"
#include "base/text.h"
#include "frontends/chat/text/code.h"
#include "frontends/chat/text/diff.h"
#include "frontends/chat/text/markdown.h"

namespace smith::chat {
namespace {

constexpr size_t kBriefMessageLines = 30;
constexpr size_t kBriefCodeRows = 4;
constexpr size_t kBriefOutputLines = 4;
constexpr size_t kBriefNoteLines = 8;
constexpr size_t kBriefSentenceColumns = 300;
constexpr size_t kBriefEditLines = 160;
constexpr size_t kBriefEditedFiles = 10;

Line more_lines(size_t count) {
  return Line(fmt::format("… +{} lines (Ctrl-O)", with_commas(static_cast<int64_t>(count))), style::kFaint);
}

/// The first and the last of `lines`, `kept` in all, with a line between them that stands for the others.
Lines both_ends(Lines lines, size_t kept, Line (*between)(size_t) = more_lines) {
  if (lines.size() <= kept + 1) return lines;
  const size_t left_out = lines.size() - kept;
  const auto first = lines.begin() + static_cast<ptrdiff_t>(kept / 2);
  *first = between(left_out);
  lines.erase(first + 1, first + static_cast<ptrdiff_t>(left_out));
  return lines;
}

Lines code_rows(std::string_view code, size_t columns, Detail detail) {
  Lines lines = python_lines(code);
  if (detail == Detail::whole) return wrapped(lines, columns, Breaks::anywhere);
  std::erase_if(lines, [](const Line& line) { return trim(line.text()).empty(); });
  Lines rows;
  size_t shown = 0;
  for (; shown < lines.size() && (rows.size() < kBriefCodeRows || shown + 1 == lines.size()); ++shown)
    append(rows, wrapped({cut_to(lines[shown], columns * 3 / 2)}, columns));
  if (shown < lines.size()) rows.push_back(more_lines(lines.size() - shown));
  return rows;
}

Lines output_rows(const ShownCode& shown, size_t columns, Detail detail) {
  Lines lines = lines_of(trim_end(shown.output), style::kFaint);
  if (detail == Detail::whole) return wrapped(lines, columns, Breaks::anywhere);
  lines = both_ends(std::move(lines), kBriefOutputLines);
  Lines rows;
  for (const Line& line : lines) {
    // The last line of a traceback is the one that matters.
    const bool is_error = shown.state == ShownCode::State::failed && &line == &lines.back();
    append(rows, is_error ? wrapped({cut_to(Line(line.text(), style::kBad), kBriefSentenceColumns)}, columns)
                          : Lines{cut_to(line, columns)});
  }
  return rows;
}

}  // namespace

Lines message_block(std::string_view text, size_t columns) {
  const auto between = [](size_t count) { return Line(fmt::format("… +{} lines", count), style::kFaint); };
  Lines lines = both_ends(lines_of(text, style::kBold), kBriefMessageLines, between);
  for (Line& line : lines) line = cut_to(line, kBriefMessageLines * columns);
  return hanging(Line("› ", {Colour::cyan, true}), lines, columns);
}

Lines reply_block(std::string_view markdown, size_t columns, bool continues) {
  return marked(Line(continues ? "  " : "• "), markdown_lines(markdown, room_after(2, columns)));
}

Lines code_block(const ShownCode& shown, size_t columns, Detail detail) {
  using State = ShownCode::State;
  const bool is_fine = shown.state == State::running || shown.state == State::completed;
  if (detail == Detail::brief && is_fine && (shown.only_edits || conversation::only_gives_answer(shown.code)))
    return {};
  const Style sign = shown.state == State::running ? style::kFaint : is_fine ? style::kGood : style::kBad;
  const char* verb = shown.state == State::running ? "Running" : shown.state == State::stopped ? "Stopped" : "Ran";
  Lines rows{Line("• ", sign).add(verb, style::kBold)};
  const Lines code = code_rows(shown.code, room_after(4, columns), detail);
  if (code.size() == 1 && rows[0].width() + 1 + code[0].width() <= columns) {
    rows[0].add(" ").add(code[0]);
  } else {
    rows[0].add(" Python", style::kBold);
    for (const Line& row : code) rows.push_back(Line("  │ ", style::kFaint).add(row));
  }
  append(rows, marked(Line("  └ ", style::kFaint), output_rows(shown, room_after(4, columns), detail)));
  return rows;
}

Lines edits_block(const std::vector<conversation::FileEdit>& edits, size_t columns, Detail detail) {
  const bool is_brief = detail == Detail::brief;
  const size_t count = is_brief ? std::min(edits.size(), kBriefEditedFiles) : edits.size();
  Lines rows;
  for (size_t at = 0; at < count; ++at) {
    const auto& [path, kind, hunks] = edits[at];
    if (at > 0) rows.emplace_back();
    append(rows, hanging(Line("• ", style::kGood), {edit_title(path, kind, hunks)}, columns));
    const size_t brief_lines = kind == "deleted" ? kBriefOutputLines : std::max<size_t>(kBriefEditLines / count, 10);
    const auto max_lines = is_brief ? std::optional(brief_lines) : std::nullopt;
    append(rows, marked(Line("    "), hunk_lines(hunks, room_after(4, columns), max_lines)));
  }
  if (count < edits.size()) {
    const std::string rest = counted(static_cast<int64_t>(edits.size() - count), "more file");
    rows.emplace_back(fmt::format("  … {} (Ctrl-O)", rest), style::kFaint);
  }
  return rows;
}

Lines note_block(const Line& sign, std::string_view text, Style style, size_t columns, Detail detail) {
  Lines lines = lines_of(trim_end(text), style);
  if (detail == Detail::brief) {
    lines = both_ends(std::move(lines), kBriefNoteLines);
    for (Line& line : lines) line = cut_to(line, kBriefSentenceColumns);
  }
  return hanging(sign, lines, columns);
}

Lines listing_block(std::string_view text, size_t columns) {
  const size_t room = room_after(2, columns);
  Lines rows;
  for (const std::string_view line : split_lines(text)) {
    const size_t gap = line.find("  ");
    const size_t start = gap == std::string_view::npos ? 0 : std::min(line.find_first_not_of(' ', gap), line.size());
    const Line name(line.substr(0, start));
    if (name.width() <= room / 3) {
      append(rows, hanging(name, {Line(line.substr(start))}, room));
    } else {
      append(rows, wrapped({name}, room));
      append(rows, hanging(Line("    "), {Line(line.substr(start))}, room));
    }
  }
  return marked(Line("  "), rows);
}

Lines verdict_block(const event::RunFinished& finished, size_t columns) {
  const Outcome& outcome = finished.outcome;
  const event::TurnEnd& turn = *finished.turn;
  Lines rows;
  if (!turn.files.empty()) {
    const Line files = Line("Changed ", style::kBold).add(first_few(turn.files));
    rows = hanging(Line("• "), {files}, columns);
  }
  if (turn.verdict.empty()) return rows;
  const auto [sign, colour] = outcome.verified                                  ? std::pair("✓ ", style::kGood)
                              : outcome.solved()                                ? std::pair("• ", Style{})
                              : outcome.stop_reason == StopReason::needs_review ? std::pair("! ", style::kWarning)
                              : outcome.stop_reason == StopReason::interrupted  ? std::pair("■ ", style::kWarning)
                                                                                : std::pair("✗ ", style::kBad);
  append(rows, note_block(Line(sign, colour), turn.verdict, colour, columns));
  for (const ReviewReason& reason : outcome.review) {
    if (!contains(turn.verdict, reason.detail)) append(rows, note_block(Line("  - "), reason.detail, {}, columns));
  }
  return rows;
}

}  // namespace smith::chat
