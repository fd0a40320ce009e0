// Runs `Options::setup` in an ordinary workspace, whose changes then become a part of the project.

#include <algorithm>

#include "base/clip.h"
#include "base/first_few.h"
#include "base/text.h"
#include "workspace/view/host_backend.h"

namespace smith::workspace {

Result<> HostBackend::run_setup(const Deadline& deadline) {
  const WorkspaceTree tree = SMITH_TRY(make_tree(deadline).context("--setup keeps what it writes in overlays"));

  Clip output(4000);
  const auto listen = [&](std::string_view bytes) {
    output.append(bytes);
    if (options().on_setup_output) options().on_setup_output(bytes);
  };
  const Result<Exit> exit = run_command(tree, JailUse::setup, options().setup, listen, deadline);
  const std::string said = output.total_bytes() == 0 ? "" : ":\n" + printable(trim_end(output.text()));
  if (!exit && exit.error().cause == Cause::timeout) return fail(Cause::timeout, "--setup ran out of time{}", said);
  if (!exit) return fail(exit.error());
  if (!exit->ok()) return fail(Cause::input, "--setup {}{}", exit->describe(), said);

  // The set-up's jail has ended, so none of its processes can still write or use the network.
  SMITH_TRY(remove_new_secrets(tree, deadline));
  const std::string made = SMITH_TRY(compare(tree, "note-set-up", {}, deadline).context("reading what --setup wrote"));
  if (const std::vector<std::string_view> names = split_lines(made); !names.empty()) {
    project().warnings.push_back("left out of the patch unless the model changes them, as made by --setup: " +
                                 first_few({names.begin(), names.end()}));
  }
  for (size_t at = 0; at < host_.layers.size(); ++at) {
    if (!why_read_only(tree.shared, at).empty()) continue;
    SMITH_TRY(keep_upper_layer(overlay_of(host_.layers, at, tree.folder()), host_.layers[at].lowers));
  }
  return keep_setup(tree);
}

Result<> HostBackend::remove_new_secrets(const WorkspaceTree& tree, const Deadline& deadline) {
  const Secrets secrets(options().hide, options().reveal);
  std::vector<std::string> written = diff_sources(tree).uppers;
  if (written.empty()) written.push_back(tree.path());
  std::vector<std::string>& hidden_files = project().survey.secrets;
  std::string words;
  for (const fs::path folder : written) {
    const Survey found = SMITH_TRY(survey_tree(folder, secrets, deadline).context("reading what --setup wrote"));
    for (const std::string& path : found.secrets) {
      // Installed packages come with keys that are public. And removing a file of the project's would enter the patch.
      const auto holds_it = [&](const std::string& installed) { return is_within(path, installed); };
      if (std::error_code error; contains("/" + path, "/node_modules/") ||
                                 std::ranges::any_of(survey().installed, holds_it) ||
                                 fs::exists(snapshot() / path, error))
        continue;
      words += " " + as_shell_word(path);
      if (std::ranges::count(hidden_files, path) == 0) hidden_files.push_back(path);
    }
  }
  if (words.empty()) return {};
  std::ranges::sort(hidden_files);
  const Exit exit = SMITH_TRY(
      run_command(tree, JailUse::command, "/bin/rm -rf --" + words, [](std::string_view /*output*/) {}, deadline));
  if (!exit.ok()) return fail(Cause::input, "cannot hide the secrets that --setup made:{}", words);
  return {};
}

Result<> HostBackend::keep_upper_layer(const jail::Overlay& overlay, std::vector<std::string>& lowers) const {
  const fs::path kept = store() / "setup" / fs::path(overlay.folder).filename();
  lowers.insert(lowers.begin(), kept);
  return move_folder(overlay.upper(), kept);
}

}  // namespace smith::workspace
