// `Options::setup`. It runs in a workspace like any other, whose writes then become a part of the project.

#include "base/clip.h"
#include "base/text.h"
#include "workspace/diff/request.h"
#include "workspace/workspace.h"

namespace smith::workspace {

Result<> Project::run_setup(const Deadline& deadline) {
  const fs::path kept = store_.path() / "setup";
  SMITH_TRY(make_folders(kept / "empty"));
  layers_.push_back({kHome, {kept / "empty"}});
  const Workspace place =
      SMITH_TRY(Workspace::make(*this, deadline).context("--setup keeps what it writes in overlays"));

  Clip output(4000);
  const auto listen = [&](std::string_view bytes) {
    output.append(bytes);
    if (options_.on_setup_output) options_.on_setup_output(bytes);
  };
  const Result<Exit> exit = place.stream(Workspace::Use::setup, options_.setup, listen, deadline);
  const std::string said = output.total_bytes() == 0 ? "" : ":\n" + printable(trim_end(output.text()));
  if (!exit && exit.error().cause == Cause::timeout) return fail(Cause::timeout, "--setup ran out of time{}", said);
  if (!exit) return fail(exit.error());
  if (!exit->ok()) return fail(Cause::input, "--setup {}{}", exit->describe(), said);

  // Its jail has ended, so nothing of it writes on, or has the network.
  const auto keep = [&](const jail::Overlay& overlay, std::vector<std::string>& lowers) {
    const fs::path to = kept / fs::path(overlay.folder).filename();
    lowers.insert(lowers.begin(), to);
    return move_folder(overlay.upper(), to);
  };
  for (size_t at = 0; at < layers_.size(); ++at) {
    if (why_read_only(place.tree(), at).empty())
      SMITH_TRY(keep(overlay_of(layers_, at, place.folder()), layers_[at].lowers));
  }
  if (copies()) {
    remove_tree(base());
    SMITH_TRY(move_folder(place.tree().path(), base()));
  } else {
    SMITH_TRY(keep({place.folder()}, lowers_));
  }
  is_set_up_ = true;
  opened_ns_ = diff::now_ns();
  return {};
}

}  // namespace smith::workspace
