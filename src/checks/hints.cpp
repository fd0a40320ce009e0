#include "checks/hints.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <span>

#include "base/clip.h"
#include "base/environment.h"
#include "base/text.h"
#include "checks/log_lines.h"
#include "workspace/view/tree_folders.h"

namespace smith::checks {
namespace {

constexpr size_t kMaxHintedOutputBytes = 256 << 10;
constexpr size_t kMaxHintsOfAKind = 3;

/// A message about a missing program. The program's name is the last word before `after`, or else that of the line.
struct Missing {
  const char* glob;
  std::string_view after;
};
/// Messages from the shell that runs the check. They count even if tests ran before.
constexpr std::array kShellMisses = std::to_array<Missing>({
    {"/bin/bash: line [0-9]*: command not found", ": command not"},
    {"/bin/bash: line [0-9]*: No such file or directory", ": No such"},
    {"/bin/bash: line [0-9]*: Permission denied", ": Permission"},
    {"/bin/bash: line [0-9]*: Is a directory", ": Is a"},
    {"/bin/bash: *: cannot execute*", ": cannot execute"},
    {"/bin/bash: *: bad interpreter*", ": bad interpreter"},
});
/// Messages from programs that start other programs. They count only if no test ran.
constexpr std::array kLauncherMisses = std::to_array<Missing>({
    {"sh: 1: *: not found", ": not found"},
    {"bash: *: No such file or directory", ": No such"},
    {"sh: 0: cannot open *", ": No such"},
    {"*env: *: No such file or directory", ": No such"},
    {"timeout: failed to run command *", ": No such"},
    {"make: [!*]*: No such file or directory", ": No such"},
    {"make: \\*\\*\\* No rule to make target 'test'.*", ".  Stop"},
    {"*python*: No module named *"},
    {"*python*: can't open file *", ": [Errno"},
    {"pyenv: *: command not found", ": command not"},
    {"npm * Missing script: *"},
    {"error: no such command: *"},
    {"error: Failed to spawn: *"},
    {"Command not found: *"},
    {"*/shims/*: exec: *: not found", ": not found"},
    {"error: toolchain '*' is not installed*", " is not"},
    {"error: rustup could not choose a version of *", " could not"},
    {"go: download go*: toolchain not available", " for "},
    {"The JAVA_HOME environment variable is not defined correctly*", " environment"},
});

constexpr std::array kRefusals = {"connection refused", "econnrefused", "couldn't connect", "failed to connect",
                                  "is the server running"};
constexpr std::array kNoNetwork = {"could not resolve host",
                                   "name resolution",
                                   "name or service not known",
                                   "eai_again",
                                   "getaddrinfo enotfound",
                                   "enotcached",
                                   "network is unreachable",
                                   "goproxy=off",
                                   "in offline mode",
                                   "--offline was specified",
                                   "using offline mode",
                                   "unknownhostexception",
                                   "network was disabled",
                                   "network connectivity is disabled",
                                   "no such host"};
constexpr std::array kPerhapsNoNetwork = {"could not resolve", " enotfound", "offline mode", "--offline",
                                          "unknownhost"};
constexpr std::array kNoPackage = {"no module named", "cannot find module", "cannot find package"};
constexpr std::array kNoFile = {"no such file",   "enoent",         "not found",      "permission denied",
                                "does not exist", "failed to read", "not an existing"};
constexpr std::array kNoProject = {"could not read package.json",       "could not find `cargo.toml`",
                                   "does not contain main module",      "go.mod file not found",
                                   "there is no pom in this directory", "does not appear to contain cmakelists.txt"};
constexpr std::array kNoVariable = {"keyerror", "not set", "unset",      "unbound", "undefined",   "missing",
                                    "required", "must ",   "notpresent", "needs",   "not defined", "not found"};
/// How programs report a system call that fails only in the landlock tier, and a path that Landlock refuses.
constexpr std::array kRefusedCall = {
    "operation not permitted", "[errno 1]", " eperm", "'eperm'", "curl: (7)", "interrupted system call",
    "af_unix path too long"};
constexpr std::array kRefusedPath = {"permission denied", "eacces", "accessdenied"};
/// The namespaces tier has its own of each.
constexpr std::array kPrivatePlaces = {"/tmp", "/dev/shm", "/dev/pts", "/proc"};
/// A line with one of these words is about something that the check can do without.
constexpr std::array kHarmless = {"warn", "skip", "ignor", "optional", "default", "falling back", "info", "debug"};
/// Commands have their own.
constexpr std::array kJailVariables = {"PATH",  "HOME", "LANG",           "TMPDIR",     "PWD",
                                       "SHELL", "TERM", "RUST_BACKTRACE", "VIRTUAL_ENV"};

bool mentions(std::string_view lower, std::span<const char* const> signs) {
  return std::ranges::any_of(signs, [&](const char* sign) { return contains(lower, sign); });
}

/// The number in "127.0.0.1:5432", "port 5432" or "('localhost', 5432)". 0 if there is none.
int port_in(std::string_view lower) {
  for (const std::string_view lead : {"127.0.0.1", "localhost", "::1", "port"}) {
    for (size_t at = 0; (at = lower.find(lead, at)) != std::string_view::npos;) {
      at += lead.size();
      const size_t digits = lower.find_first_not_of(":]'\", =", at);
      int port = 0;
      if (digits == at || digits == std::string_view::npos) continue;
      std::from_chars(lower.begin() + digits, lower.end(), port);
      if (port > 0 && port < 65536) return port;
    }
  }
  return 0;
}

/// The first number in the text that is a listening port and is not yet allowed. 0 if there is none.
int listening_port_in(std::string_view lower, const Allowances& allowed) {
  for (const std::string& word : words_of(lower, " \t\n'\"`:;,/()[]{}=")) {
    int port = 0;
    const bool is_number =
        std::from_chars(word.data(), word.data() + word.size(), port).ptr == word.data() + word.size();
    if (is_number && port >= 1024 && allowed.listening.contains(port) && std::ranges::count(allowed.ports, port) == 0)
      return port;
  }
  return 0;
}

Hint port_hint(std::string_view lower, const Allowances& allowed) {
  constexpr std::string_view kPostgresSocket = ".s.pgsql.";
  if (const size_t at = lower.find(kPostgresSocket); at != std::string_view::npos) {
    int port = 5432;
    std::from_chars(lower.begin() + at + kPostgresSocket.size(), lower.end(), port);
    return {fmt::format("commands cannot reach PostgreSQL's Unix socket. Go by TCP: pass {}--env PGHOST=127.0.0.1 "
                        "--env PGUSER=NAME",
                        std::ranges::count(allowed.ports, port) > 0 ? "" : fmt::format("--allow-port {} ", port)),
            allowed.listening.contains(port)};
  }
  int port = port_in(lower);
  if (port == 0) port = listening_port_in(lower, allowed);
  if (std::ranges::count(allowed.ports, port) > 0) return {};
  return {fmt::format("the check could not connect. If it needs a server of this machine, pass --allow-port {}",
                      port == 0 ? "with its port" : std::to_string(port)),
          allowed.listening.contains(port),
          ApprovalRequest{ApprovalRequest::Kind::port, std::to_string(port),
                          fmt::format("The check needs port {} of this machine. Let commands reach it?", port),
                          "The model's commands can then use that server too."}};
}

/// The folder to suggest for a path on the host. Empty if the path is in the tree, or where secrets are kept.
std::string folder_to_allow(const std::string& word, const Allowances& allowed) {
  std::error_code error;
  const fs::path real = fs::canonical(allowed.root / word, error);
  if (error || !(word.starts_with('/') || word.starts_with("../"))) return {};
  const fs::path folder = fs::is_directory(real, error) ? real : real.parent_path();
  const bool is_private = is_within(environment("HOME").value_or("/"), folder) || contains(real.string(), "/.ssh");
  const bool is_known = is_within(folder, allowed.root) || is_within(allowed.root, folder) || is_within(real, "/usr");
  return is_private || is_known || is_within(real, "/dev") || is_within(real, "/proc") ? "" : folder;
}

/// The first line that reports what only the landlock tier refuses. Empty if there is none.
std::string_view refused_by_tier(std::string_view output) {
  // The jail's own folders may lie in the host's /tmp too.
  const auto is_private_place = [](const std::string& word) {
    return !contains(word, "/smith-jail_") && !is_within(word, workspace::scratch_folder()) &&
           std::ranges::any_of(kPrivatePlaces, [&](const char* place) { return is_within(word, place); });
  };
  for (const std::string_view line : split_lines(output)) {
    const std::string lower = to_lower(line);
    if (!contains(lower, "error") && mentions(lower, kHarmless)) continue;
    if (mentions(lower, kRefusedCall)) return trim(line);
    if (mentions(lower, kRefusedPath) &&
        std::ranges::any_of(words_of(replace_all(replace_all(line, "‘", " "), "’", " "), " \t'\"`:,()"),
                            is_private_place))
      return trim(line);
  }
  return {};
}

class HintFinder {
 public:
  explicit HintFinder(const Allowances& allowed) : allowed_(allowed) {}

  void read_own_line(std::string_view line) {
    const std::string lower = to_lower(line);
    const bool misses_file = mentions(lower, kNoFile);
    const bool is_fatal = contains(lower, "error") || !mentions(lower, kHarmless);
    if (misses_file) {
      for (const std::string& word : words_of(line, " \t'\"`:,()")) note_file(word, is_fatal);
    }
    if (const bool misses_variable = mentions(lower, kNoVariable); misses_variable || contains(lower, "env")) {
      for (const std::string& word : words_of(line, " \t'\"`:,.()[]{}$="))
        note_variable(word, misses_variable && is_fatal);
    }
  }

  void note_variable(const std::string& name, bool is_wall) {
    const bool is_name =
        name.size() > 2 && name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == name.npos;
    if (!is_name || !environment(name) || allowed_.variables.contains(name)) return;
    if (std::ranges::count(kJailVariables, name) > 0) return;
    note(variables_,
         {fmt::format(
              "the check names {0}, which commands do not get. To give it, pass --env {0} (the model can then read it)",
              name),
          is_wall});
  }

  void add_to(std::vector<Hint>& hints) const {
    for (const auto* kind : {&files_, &variables_}) {
      std::vector<Hint> found;
      for (const auto& [text, hint] : *kind) found.push_back(hint);
      std::ranges::stable_partition(found, &Hint::is_wall);
      std::copy_n(found.begin(), std::min(found.size(), kMaxHintsOfAKind), std::back_inserter(hints));
    }
  }

 private:
  using HintsByText = std::map<std::string, Hint>;

  static void note(HintsByText& hints, const Hint& hint) {
    hints.try_emplace(hint.text, hint).first->second.is_wall |= hint.is_wall;
  }

  void note_file(const std::string& word, bool is_wall) {
    for (const std::string& path : allowed_.hidden) {
      const std::string name = fs::path(path).filename();
      if (!("/" + word).ends_with("/" + name) && !contains("/" + word, "/" + path + "/")) continue;
      const std::string shown = workspace::diff::encode_path(path);
      note(files_,
           {fmt::format("the check misses {0}, which is hidden. To show it, pass --reveal '{0}'", shown), is_wall,
            ApprovalRequest{ApprovalRequest::Kind::hidden_file, shown,
                            fmt::format("The check needs {}, which is hidden as a secret. Show it?", shown),
                            "The model can then read it too."}});
      return;
    }
    if (const std::string folder = folder_to_allow(word, allowed_); !folder.empty()) {
      const std::string shown = workspace::diff::encode_path(folder);
      note(files_, {fmt::format("the check misses {}, which commands cannot see. To show it, pass --allow-read {}",
                                word, folder),
                    is_wall,
                    ApprovalRequest{ApprovalRequest::Kind::folder, shown,
                                    fmt::format("The check needs {}. Let commands read {}?", word, shown),
                                    "The model can then read that folder too."}});
    }
  }

  const Allowances& allowed_;
  HintsByText files_;
  HintsByText variables_;
};

std::string remedy_for(std::string_view line, const Missing& row, const Allowances& allowed) {
  const std::string_view head = row.after.empty() ? line : line.substr(0, line.find(row.after));
  const std::string name = words_of(replace_all(replace_all(head, "‘", ""), "’", ""), " '\"`").back();
  const std::optional<fs::path> program = contains(name, "/") ? std::optional<fs::path>(name) : find_program(name);
  if (const std::string folder = program ? folder_to_allow(*program, allowed) : ""; !folder.empty()) {
    const fs::path link = program->parent_path();
    return fmt::format("You have it in {0}, which commands cannot see: pass --allow-read {0}{1}", link.string(),
                       link == folder ? "" : " --allow-read " + folder);
  }
  if (contains(name, "/")) {
    return fmt::format("Correct --check. If the model is to write it, begin the check with: test -e {} &&", name);
  }
  return "Correct --check, or install what it needs, yourself or with --setup CMD.";
}

}  // namespace

Result<> require_started(const std::string& check, const workspace::Ran& ran, const TestLog& log,
                         const Allowances& allowed) {
  if (!ran.exit) return {};
  const bool shell_gave_up = ran.exit->code == 126 || ran.exit->code == 127;
  const bool ran_nothing = log.summaries == 0 && log.failures.empty();
  const std::string end = printable(last_bytes(ran.output, 2000));
  for (const std::string_view view : split_lines(end)) {
    const std::string line(trim(view));
    if (ran.exit->code == 2 && line.starts_with("/bin/bash: -c: line ")) {
      return fail(Cause::input, "the check `{}` is not a whole shell command: {}", check, line.substr(15));
    }
    const auto fits = [&](const Missing& row) { return ::fnmatch(row.glob, line.c_str(), 0) == 0; };
    const Missing* row = shell_gave_up ? std::ranges::find_if(kShellMisses, fits) : kShellMisses.end();
    if (row == kShellMisses.end()) {
      row = ran_nothing ? std::ranges::find_if(kLauncherMisses, fits) : kLauncherMisses.end();
      if (row == kLauncherMisses.end()) continue;
    }
    return fail(Cause::input, "the check `{}` cannot start: {}\n{}", check, line, remedy_for(line, *row, allowed));
  }
  return {};
}

std::set<int> listening_ports() {
  std::set<int> ports;
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    const std::string text = read_file(table, 64 << 20).value_or("");
    for (const std::string_view line : split_lines(text)) {
      // "0: 0100007F:1538 00000000:0000 0A ...", where 0A is the state LISTEN.
      const std::vector<std::string> fields = words_of(line, " :");
      int port = 0;
      if (fields.size() < 6 || fields[5] != "0A") continue;
      std::from_chars(fields[2].data(), fields[2].data() + fields[2].size(), port, 16);
      ports.insert(port);
    }
  }
  return ports;
}

std::vector<Hint> hints_for(const std::string& check, std::string_view output, const Allowances& allowed,
                            bool own_code) {
  const std::string text = printable(clip(output, kMaxHintedOutputBytes));
  const std::string lower = to_lower(text);
  std::vector<Hint> hints;
  if (!allowed.namespaces_fix.empty()) {
    if (const std::string_view line = refused_by_tier(text); !line.empty()) {
      hints.push_back({fmt::format("the check was refused something that the landlock tier cannot give, such as a "
                                   "loopback network or /tmp: {}\n  To fix it, {}",
                                   first_bytes(line, 200), allowed.namespaces_fix),
                       true});
    }
  } else if (mentions(lower, kRefusals)) {
    // The line that reports the refusal is the most likely to hold the port.
    const std::vector<std::string_view> lines = split_lines(lower);
    const auto told = std::ranges::find_if(lines, [](auto line) { return mentions(line, kRefusals) && port_in(line); });
    const Hint hint = port_hint(told != lines.end() ? *told : lower + "\n" + to_lower(check), allowed);
    if (!hint.text.empty()) hints.push_back(hint);
  } else if (contains(lower, "operation not permitted") && contains(lower, "socket")) {
    hints.push_back({"the check opens a kind of socket that commands may not have, such as a raw one", true});
  }
  if (own_code && mentions(lower, kNoProject)) {
    hints.push_back({"the check runs from the top of the tree, and finds no project. Begin it with: cd FOLDER &&"});
  }
  const char* remedy = allowed.has_setup
                           ? "Make --setup fetch it"
                           : "Fetch it first with --setup CMD, or let the model install it with --allow-host NAME";
  if (const bool is_wall = mentions(lower, kNoNetwork); is_wall || mentions(lower, kPerhapsNoNetwork)) {
    hints.push_back({fmt::format("the check wants something from the network, which it does not have. {}", remedy),
                     is_wall && !allowed.may_install});
  } else if (own_code && mentions(lower, kNoPackage)) {
    hints.push_back({fmt::format("the check misses a module. Is it a dependency that is not installed? {}", remedy)});
  }
  if (!own_code) return hints;

  HintFinder finder(allowed);
  for (const std::string_view line : split_lines(text)) finder.read_own_line(first_bytes(line, 500));
  for (const std::string& word : words_of(replace_all(check, "${", "$"), " \t\n'\"`:;,./()[]}=")) {
    if (word.starts_with('$')) finder.note_variable(word.substr(1), !contains(check, "${" + word.substr(1) + ":-"));
  }
  finder.add_to(hints);
  return hints;
}

}  // namespace smith::checks
