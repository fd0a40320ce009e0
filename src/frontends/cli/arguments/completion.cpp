#include "frontends/cli/arguments/completion.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/environment.h"
#include "base/text.h"

namespace smith::cli {
namespace {

class Offers {
 public:
  explicit Offers(std::string typed) : typed_(std::move(typed)) {}

  void add(std::string_view word, std::string_view meaning = "") {
    if (word.starts_with(typed_)) lines_.insert(fmt::format("{}{}{}\n", word, meaning.empty() ? "" : "\t", meaning));
  }

  void add_flags(const CommandSyntax& command) {
    add("--help", "Show what this command takes");
    for (const ArgumentSyntax& argument : command.arguments) {
      if (argument.is_positional()) continue;
      for (const std::string_view name : split(argument.names, ',')) add(name, argument.help);
    }
  }

  void add_values(const ArgumentSyntax& argument) {
    for (const std::string& choice : argument.choices) add(choice);
    for (const std::string_view kind : split(argument.value, '|')) {
      if (kind == "FILE" || kind == "PATH" || kind == "SOCKET" || contains(kind, ".")) paths_ = "files";
      if (kind == "DIR" || kind == "RUN") paths_ = "folders";
      if (kind == "RUN") add_kept_runs();
      if (kind == to_lower(kind)) add(kind);
    }
  }

  [[nodiscard]] std::string text() const { return paths_ + "\n" + join({lines_.begin(), lines_.end()}, ""); }

 private:
  void add_kept_runs() {
    // A shell may put a word on the line unquoted.
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; };
    std::error_code error;
    for (fs::directory_iterator run(state_folder() / "runs", error), end; run != end; run.increment(error)) {
      if (const std::string name = run->path().filename(); std::ranges::all_of(name, is_plain)) add(name);
    }
  }

  std::string typed_;
  std::string paths_ = "none";
  std::set<std::string> lines_;
};

const ArgumentSyntax* flag_with_value(const CommandSyntax& command, std::string_view name) {
  for (const ArgumentSyntax& argument : command.arguments) {
    if (argument.is_positional() || argument.is_switch()) continue;
    if (std::ranges::count(split(argument.names, ','), name) > 0) return &argument;
  }
  return nullptr;
}

const ArgumentSyntax* positional_at(const CommandSyntax& command, size_t index) {
  for (const ArgumentSyntax& argument : command.arguments) {
    if (argument.is_positional() && (argument.repeats() || index-- == 0)) return &argument;
  }
  return nullptr;
}

std::string value_completions(const ArgumentSyntax* argument, const std::string& typed) {
  Offers offers(typed);
  if (argument != nullptr) offers.add_values(*argument);
  return offers.text();
}

}  // namespace

std::string completions_of(const CommandSyntax& program, std::vector<std::string> words) {
  if (words.empty()) words.emplace_back();
  const std::string typed = words.back();
  words.pop_back();
  if (!words.empty() && words.front() == "help") words.erase(words.begin());
  const CommandSyntax& command = program.follow(words);

  size_t positionals = 0;
  for (size_t index = 0; index < words.size(); ++index) {
    const ArgumentSyntax* flag = flag_with_value(command, words[index]);
    if (flag != nullptr && ++index == words.size()) return value_completions(flag, typed);
    if (flag == nullptr && (words[index] == "-" || !words[index].starts_with('-'))) ++positionals;
  }
  if (const size_t equals = typed.find('='); typed.starts_with("--") && equals != std::string::npos) {
    return value_completions(flag_with_value(command, typed.substr(0, equals)), typed.substr(equals + 1));
  }

  Offers offers(typed);
  const ArgumentSyntax* positional = positional_at(command, positionals);
  if (typed.starts_with('-') || (positional == nullptr && command.commands.empty())) {
    offers.add_flags(command);
    if (&command == &program) offers.add("--version", "Print the version");
  } else if (positional != nullptr) {
    offers.add_values(*positional);
  } else if (words.empty()) {
    for (const CommandSyntax& below : command.commands) offers.add(below.last_word(), below.help);
  }
  return offers.text();
}

}  // namespace smith::cli
