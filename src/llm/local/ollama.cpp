#include "llm/local/ollama.h"

#include <sys/utsname.h>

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
/// Some later version replaced the converter from safetensors to GGUF with an import for MLX, and moved the manifests.
constexpr int kLastConvertingMinorVersion = 32;
/// The builds for graphics cards bring gigabytes of libraries with them.
constexpr const char* kPackage = "ollama 0.24.* cpu*";
constexpr uint64_t kInstallBytes = 600'000'000;

struct UsersOllama {
  fs::path program;
  bool converts = false;
};

/// The snap's launcher replaces the address and the folder that we give with those of its own service.
bool is_snap(const fs::path& program) {
  std::error_code ignored;
  return program.string().ends_with("/snap/bin/ollama") || fs::canonical(program, ignored).filename() == "snap";
}

std::optional<UsersOllama> find_users_ollama(const Deadline& deadline) {
  const std::optional<fs::path> program = find_program("ollama");
  if (!program || is_snap(*program)) return std::nullopt;
  // `ollama --version` also asks a running server for its version. Nothing can listen on port 0, so the answer is the
  // program's own.
  Command command{{*program, "--version"}, inherited_variables({"PATH=", "HOME=", "LD_LIBRARY_PATH="})};
  command.environment.emplace_back("OLLAMA_HOST=127.0.0.1:0");
  if (!environment("HOME")) command.environment.emplace_back("HOME=/");
  const Result<Captured> ran = capture(command, deadline.within(Seconds(60)));
  if (!ran || !ran->exit.ok()) return std::nullopt;
  constexpr std::string_view kBefore = "version is 0.";
  const size_t at = ran->out.rfind(kBefore);
  if (at == std::string::npos)
    return contains(ran->out, "version is ") ? std::optional(UsersOllama{*program}) : std::nullopt;
  int minor = 0;
  std::from_chars(ran->out.data() + at + kBefore.size(), ran->out.data() + ran->out.size(), minor);
  if (minor == 0) return UsersOllama{*program};  // A build from source calls itself 0.0.0.
  if (minor < kOldestMinorVersion) return std::nullopt;
  return UsersOllama{*program, minor <= kLastConvertingMinorVersion};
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
  return fail(
      Cause::system,
      "cannot {}: python {}{}\nOr run Ollama (https://ollama.com/download) yourself, and name its model as ollama/NAME",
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

bool has_own_ollama() { return ollama_entry().is_ready() && find_program(installed_ollama()); }

Result<fs::path> get_own_ollama(const Progress& progress, const Deadline& deadline) {
  if (has_own_ollama()) return installed_ollama();
  SMITH_TRY(deadline.check());
  utsname system{};
  if (::uname(&system) != 0) return fail_errno("cannot find this machine's kind of processor");
  if (const std::string_view processor = system.machine; processor != "x86_64" && processor != "aarch64") {
    return fail(Cause::system,
                "conda-forge has no Ollama for {}. Put one on PATH, and name a GGUF file as --model local/PATH",
                processor);
  }
  const fetch::CacheEntry entry = ollama_entry();
  const Fd lock = SMITH_TRY(entry.lock("Ollama", progress, deadline));
  if (has_own_ollama()) return installed_ollama();

  const fs::path scratch = entry.path() / "scratch";
  const fs::path prefix = entry.path() / "prefix";
  for (const fs::path& old : {entry.path() / "ready.json", scratch, prefix}) remove_tree(old);
  SMITH_TRY(entry.require_room("Ollama", kInstallBytes));
  progress.notice(fmt::format(
      "Installing the model server, Ollama, from conda-forge into {} (about 60 MB to fetch, once). This build uses no "
      "graphics card. One from ollama.com does, and smith serves the model with that if it is on PATH.",
      entry.path().string()));
  const Result<> installed = install_ollama(scratch, prefix, deadline);
  remove_tree(scratch);
  SMITH_TRY(installed);
  SMITH_TRY(entry.mark_ready());
  return installed_ollama();
}

}  // namespace

std::optional<fs::path> find_ollama(const Deadline& deadline) {
  if (const auto users = find_users_ollama(deadline)) return users->program;
  return has_own_ollama() ? std::optional(installed_ollama()) : std::nullopt;
}

Result<fs::path> get_ollama(const Progress& progress, const Deadline& deadline) {
  if (auto found = find_ollama(deadline)) return *found;
  SMITH_TRY(deadline.check());
  if (const auto unfit = find_program("ollama")) {
    progress.notice(is_snap(*unfit)
                        ? fmt::format("{} is a snap, which cannot serve models from smith's cache.", unfit->string())
                        : fmt::format("{} does not run, or is older than 0.{}.", unfit->string(), kOldestMinorVersion));
  }
  return get_own_ollama(progress, deadline);
}

Result<fs::path> get_ollama_for_import(bool is_gguf, const Progress& progress, const Deadline& deadline) {
  const std::optional<UsersOllama> users = find_users_ollama(deadline);
  if (!users) return get_ollama(progress, deadline);
  if (users->converts) return users->program;
  if (!has_own_ollama())
    progress.notice(fmt::format("{} is too new to prepare this model, but will serve it.", users->program.string()));
  Result<fs::path> own = get_own_ollama(progress, deadline);
  if (!own && is_gguf && own.error().cause == Cause::system) return users->program;
  return own;
}

Result<> try_with_ollama(const fs::path& ollama, const std::function<Result<>(const fs::path&)>& work,
                         const Progress& progress, const Deadline& deadline) {
  Result<> done = work(ollama);
  if (done || ollama == installed_ollama() || done.error().cause == Cause::input || !deadline.check()) return done;
  progress.notice(fmt::format("{} failed, so smith tries its own Ollama, which uses no graphics card: {}",
                              ollama.string(), done.error().message));
  const Result<fs::path> own = get_own_ollama(progress, deadline);
  if (own) return work(*own);
  return fail(own.error().cause, "{}\n{}", done.error().message, own.error().message);
}

}  // namespace smith::local
