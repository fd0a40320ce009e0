// `Options::setup`. It runs in a workspace like any other, whose writes then become a part of the project.

#include "base/clip.h"
#include "base/text.h"
#include "workspace/view/workspace.h"

namespace smith::workspace {
namespace {

constexpr size_t kNewFilesNamed = 5;

}  // namespace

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
  const std::string made = SMITH_TRY(place.compare("note-set-up", {}, deadline).context("reading what --setup wrote"));
  if (const std::vector<std::string_view> names = split_lines(made); !names.empty()) {
    const size_t shown = std::min(names.size(), kNewFilesNamed);
    warnings_.push_back(fmt::format("left out of the patch unless the model changes them, as made by --setup: {}{}",
                                    join({names.begin(), names.begin() + static_cast<ptrdiff_t>(shown)}, ", "),
                                    shown < names.size() ? fmt::format(", and {} more", names.size() - shown) : ""));
  }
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
    SMITH_TRY(move_folder(place.tree().path(), set_up_copy()));
  } else {
    SMITH_TRY(keep({place.folder()}, lowers_));
  }
  if (!large_.empty()) {
    SMITH_TRY(keep(large_parts_overlay(place.folder()), large_lowers_));
    // Workspaces are compared with these layers, and a large folder may hold a few of the project's files.
    lowers_.insert(lowers_.begin(), large_lowers_.front());
  }
  is_set_up_ = true;
  return {};
}

}  // namespace smith::workspace
