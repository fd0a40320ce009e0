#include "llm/local/ollama.h"

#include <charconv>

#include "base/environment.h"
#include "base/inherited_variables.h"
#include "base/text.h"
#include "embedded/src/llm/local/conda_install.py.h"
#include "fetch/cache_entry.h"
#include "fetch/parent_death_pipe.h"

namespace smith::local {
namespace {

/// Older versions truncate a long prompt even when told not to.
constexpr int kOldestMinorVersion = 13;
/// The builds for graphics cards bring gigabytes of libraries with them.
constexpr const char* kPackage = "ollama 0.24.* cpu*";
constexpr uint64_t kInstallBytes = 600'000'000;

bool is_new_enough(const fs::path& program, const Deadline& deadline) {
  // `ollama --version` also asks a running server for its version. Nothing can listen on port 0, so the answer is the
  // program's own.
  Command command{{program, "--version"}, inherited_variables({"PATH=", "HOME=", "LD_LIBRARY_PATH="})};
  command.environment.emplace_back("OLLAMA_HOST=127.0.0.1:0");
  if (!environment("HOME")) command.environment.emplace_back("HOME=/");
  const Result<Captured> ran = capture(command, deadline.within(Seconds(60)));
  if (!ran || !ran->exit.ok()) return false;
  constexpr std::string_view kBefore = "version is 0.";
  const size_t at = ran->out.rfind(kBefore);
  if (at == std::string::npos) return contains(ran->out, "version is ");
  int minor = 0;
  std::from_chars(ran->out.data() + at + kBefore.size(), ran->out.data() + ran->out.size(), minor);
  return minor == 0 || minor >= kOldestMinorVersion;  // A build from source calls itself 0.0.0.
}

fetch::CacheEntry ollama_entry() { return fetch::CacheEntry("ollama"); }

fs::path installed_ollama() { return ollama_entry().path() / "prefix/bin/ollama"; }

Result<> run_install_step(std::string_view what, std::vector<std::string> argv, const fs::path& scratch,
                          const Deadline& deadline) {
  Command command{std::move(argv), variables_for_pip(), scratch};
  command.environment.push_back("TMPDIR=" + scratch.string());
  command.environment.push_back("RATTLER_CACHE_DIR=" + scratch.string());
  const fetch::ParentDeathPipe held = SMITH_TRY(fetch::kill_on_parent_death(command));
  const Captured ran = SMITH_TRY(capture(command, deadline.within(Seconds(1800))));
  if (ran.exit.ok()) return {};
  return fail(Cause::system,
              "cannot {}: python {}{}\nOr put Ollama (https://ollama.com/download) on PATH, and smith will use that",
              what, ran.exit.describe(), fetch::last_words(ran.out + ran.err));
}

Result<> install_ollama(const fs::path& scratch, const fs::path& prefix, const Deadline& deadline) {
  SMITH_TRY(make_folders(scratch));
  const std::string python = scratch / "venv/bin/python";
  const std::string channel = environment("SMITH_CONDA_CHANNEL").value_or("conda-forge");
  SMITH_TRY(run_install_step(
      "make a Python virtual environment for Ollama's installer (on Debian and Ubuntu, install python3-venv)",
      {"python3", "-I", "-m", "venv", scratch / "venv"}, scratch, deadline));
  SMITH_TRY(run_install_step("get py-rattler, which installs Ollama",
                             {python, "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check",
                              "--no-input", "--no-user", "--no-cache-dir", "--only-binary=:all:", "py-rattler==0.30.0"},
                             scratch, deadline));
  return run_install_step(
      "install Ollama from conda-forge",
      {python, "-I", "-c", std::string(embedded::conda_install), channel, kPackage, prefix, scratch}, scratch,
      deadline);
}

}  // namespace

std::optional<fs::path> find_ollama(const Deadline& deadline) {
  if (auto own = find_program("ollama"); own && is_new_enough(*own, deadline)) return own;
  return ollama_entry().is_ready() ? find_program(installed_ollama()) : std::nullopt;
}

Result<fs::path> get_ollama(const Progress& progress, const Deadline& deadline) {
  if (auto found = find_ollama(deadline)) return *found;
  SMITH_TRY(deadline.check());
  const fetch::CacheEntry entry = ollama_entry();
  const Fd lock = SMITH_TRY(entry.lock("Ollama", progress, deadline));
  if (entry.is_ready() && find_program(installed_ollama())) return installed_ollama();

  if (const auto own = find_program("ollama")) {
    progress.notice(fmt::format("{} does not run, or is older than 0.{}.", own->string(), kOldestMinorVersion));
  }
  const fs::path scratch = entry.path() / "scratch";
  const fs::path prefix = entry.path() / "prefix";
  for (const fs::path& old : {entry.path() / "ready.json", scratch, prefix}) remove_tree(old);
  SMITH_TRY(entry.require_room("Ollama", kInstallBytes));
  progress.notice(
      fmt::format("Installing the model server, Ollama, from conda-forge into {} (about 60 MB to fetch, once).",
                  entry.path().string()));
  const Result<> installed = install_ollama(scratch, prefix, deadline);
  remove_tree(scratch);
  SMITH_TRY(installed);
  SMITH_TRY(entry.mark_ready());
  return installed_ollama();
}

}  // namespace smith::local
