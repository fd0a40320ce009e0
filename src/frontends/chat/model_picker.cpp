#include "frontends/chat/model_picker.h"

#include "base/text.h"
#include "frontends/chat/input/composer.h"
#include "frontends/chat/screen/terminal.h"
#include "frontends/chat/transcript/blocks.h"

namespace smith::chat {
namespace {

LiveArea picker_area(Composer& composer, const Terminal& terminal) {
  const size_t columns = terminal.columns();
  Lines rows = composer.choice_rows(columns);
  rows.emplace_back();
  auto [input, cursor] =
      composer.input_rows(columns, 3, terminal.is_dumb() ? "" : "A number or PROVIDER/NAME, then Enter");
  cursor.row += rows.size();
  append(rows, input);
  append(rows, composer.rows_below(columns));
  return {std::move(rows), cursor};
}

}  // namespace

Result<std::optional<std::string>> ask_for_model(const std::vector<llm::ModelChoice>& choices,
                                                 const std::function<Result<>(const std::string&)>& check,
                                                 const Deadline& until) {
  const std::unique_ptr<Terminal> terminal = SMITH_TRY(Terminal::open(until));
  Composer composer(nullptr, nullptr);
  std::vector<Choice> numbered;
  for (const auto& [model, note] : choices)
    numbered.push_back({std::to_string(numbered.size() + 1), model.ends_with('/') ? model + "…" : model, note});
  composer.offer(std::move(numbered));

  Lines news = note_block(Line("? ", {Colour::yellow, true}), "Which model should smith use?", style::kBold,
                          terminal->columns());
  if (choices.size() == 1) {
    const char* advice =
        "No provider's key is set, such as OPENAI_API_KEY or ANTHROPIC_API_KEY, and no local server answers.";
    append(news, note_block(Line("  "), advice, style::kFaint, terminal->columns()));
  }
  while (true) {
    terminal->show(std::exchange(news, {}), picker_area(composer, *terminal));
    const Result<std::vector<KeyPress>> keys = terminal->read_keys();
    SMITH_TRY(until.check());
    if (!keys) return std::nullopt;
    for (const KeyPress& press : *keys) {
      if (press.key == Key::suspend) terminal->suspend();
      const Intent intent = composer.press(press, terminal->columns());
      if (intent.kind == Intent::Kind::nothing) continue;
      if (intent.kind == Intent::Kind::leave || intent.kind == Intent::Kind::interrupt) return std::nullopt;
      const std::string model(intent.kind == Intent::Kind::choose ? choices[intent.choice].model : trim(intent.text));
      if (model.ends_with('/') && !terminal->is_dumb()) {
        composer.put_back(model);
      } else if (const Result<> usable = check(model); !usable) {
        news = note_block(Line("✗ ", style::kBad), usable.error().message, style::kBad, terminal->columns());
      } else {
        terminal->show({Line("  └ ", style::kFaint).add(model)}, {});
        return model;
      }
    }
  }
}

}  // namespace smith::chat
