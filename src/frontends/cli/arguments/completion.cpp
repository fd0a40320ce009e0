#include "frontends/cli/arguments/completion.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/environment.h"
#include "base/text.h"
#include "frontends/cli/arguments/help.h"

namespace smith::cli {
namespace {

class Completions {
 public:
  explicit Completions(std::string typed) : typed_(std::move(typed)) {}

  void add(std::string_view word, std::string_view meaning = "") {
    if (word.starts_with(typed_)) lines_.insert(fmt::format("{}{}{}\n", word, meaning.empty() ? "" : "\t", meaning));
  }

  void add_flags(const CLI::App& command) {
    add("--help", "Show what this command takes");
    for (const CLI::Option* argument : arguments_of(command)) {
      for (const std::string& name : argument->get_snames()) add("-" + name, argument->get_description());
      for (const std::string& name : argument->get_lnames()) add("--" + name, argument->get_description());
    }
  }

  void add_values(const CLI::Option& argument) {
    for (const std::string& choice : choices_of(argument)) add(choice);
    for (const std::string_view kind : split(argument.get_option_text(), '|')) {
      if (kind == "FILE" || kind == "PATH" || kind == "SOCKET" || contains(kind, ".")) paths_ = "files";
      if (kind == "DIR" || kind == "RUN") paths_ = "folders";
      if (kind == "RUN") add_stored_runs();
      if (kind == to_lower(kind)) add(kind);
    }
  }

  [[nodiscard]] std::string text() const { return paths_ + "\n" + join({lines_.begin(), lines_.end()}, ""); }

 private:
  void add_stored_runs() {
    // Some shells insert a completion unquoted, so only plain names are offered.
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; };
    add("last", "This project's newest run");
    std::error_code error;
    for (fs::directory_iterator run(state_folder() / "runs", error), end; run != end; run.increment(error)) {
      if (const std::string name = run->path().filename(); std::ranges::all_of(name, is_plain)) add(name);
    }
  }

  std::string typed_;
  std::string paths_ = "none";
  std::set<std::string> lines_;
};

const CLI::Option* flag_with_value(const CLI::App& command, const std::string& name) {
  const CLI::Option* flag = name.starts_with('-') ? command.get_option_no_throw(name) : nullptr;
  return flag != nullptr && !flag->get_option_text().empty() ? flag : nullptr;
}

const CLI::Option* positional_at(const CLI::App& command, size_t index) {
  for (const CLI::Option* argument : arguments_of(command)) {
    if (argument->get_positional() && (argument->get_expected_max() > 1 || index-- == 0)) return argument;
  }
  return nullptr;
}

std::string value_completions(const CLI::Option* argument, const std::string& typed) {
  Completions completions(typed);
  if (argument != nullptr) completions.add_values(*argument);
  return completions.text();
}

}  // namespace

std::string completions_of(CLI::App& program, std::vector<std::string> words) {
  if (words.empty()) words.emplace_back();
  const std::string typed = words.back();
  words.pop_back();
  if (!words.empty() && words.front() == "help") words.erase(words.begin());
  const CLI::App& command = take_command(program, words);

  size_t positionals = 0;
  for (size_t index = 0; index < words.size(); ++index) {
    const CLI::Option* flag = flag_with_value(command, words[index]);
    if (flag != nullptr && ++index == words.size()) return value_completions(flag, typed);
    if (flag == nullptr && (words[index] == "-" || !words[index].starts_with('-'))) ++positionals;
  }
  if (const size_t equals = typed.find('='); typed.starts_with("--") && equals != std::string::npos) {
    return value_completions(flag_with_value(command, typed.substr(0, equals)), typed.substr(equals + 1));
  }

  Completions completions(typed);
  const CLI::Option* positional = positional_at(command, positionals);
  if (typed.starts_with('-') || (positional == nullptr && commands_of(command).empty())) {
    completions.add_flags(command);
    if (&command == &program) completions.add("--version", "Print the version");
  } else if (positional != nullptr) {
    completions.add_values(*positional);
  } else if (words.empty()) {
    for (const CLI::App* below : commands_of(command)) completions.add(below->get_name(), summary_of(*below));
  }
  return completions.text();
}

}  // namespace smith::cli
