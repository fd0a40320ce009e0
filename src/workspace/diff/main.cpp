// smith-diff VERB VIEW [STORE BASE [UPPER [LARGE_UPPER]]], with the folders of `Folders`. Lists of paths are written an
// encoded path a line.
//
// These read a `Request`:
//   changes                 writes `Changes` as a line of JSON, then the patch
//   revert                  see revert.h
//   base                    see base_print.h
//   ignored-folders         writes `IgnoredFolders`
//   guard-converted         see converted.h
//   note-set-up             see set_up.h
//   unignored               writes those of the request's `paths` that a patch may hold
//   copy-updates            see updates.h
// These read a patch:
//   apply, restore,
//   outdated                see saved_patch.h
// These read `Files`:
//   read, write             writes them as they are in the view, or changes the view
//   apply-and-read          see files.h
// These read a `CheckpointRequest`, and take the folders of `CheckpointFolders` instead:
//   keep-checkpoint,
//   roll-back               see checkpoints/checkpoints.h
//
// Runs inside a jail that none of the model's programs share. It exits with 2 for a patch that does not apply.

#include <cstdio>

#include "base/io.h"
#include "base/standard_streams.h"
#include "schema/codec.h"
#include "workspace/diff/base_print.h"
#include "workspace/diff/checkpoints/checkpoints.h"
#include "workspace/diff/converted.h"
#include "workspace/diff/files.h"
#include "workspace/diff/ignored.h"
#include "workspace/diff/patch.h"
#include "workspace/diff/revert.h"
#include "workspace/diff/saved_patch.h"
#include "workspace/diff/set_up.h"
#include "workspace/diff/updates.h"

namespace smith::workspace::diff {
namespace {

Result<> print_paths(const Result<std::vector<std::string>>& paths) {
  if (!paths) return fail(paths.error());
  std::string lines;
  for (const std::string& path : *paths) lines += encode_path(path) + "\n";
  return write_all(STDOUT_FILENO, lines, Deadline{});
}

Result<std::string> read_packed(const fs::path& tree, const Files& asked, const std::string& prefix) {
  Files found;
  for (const auto& [path, version] : asked) found[prefix + path] = SMITH_TRY(read_version(tree, path, kMaxFileBytes));
  return pack_files(found);
}

Result<> run_helper(std::vector<std::string> arguments) {
  arguments.resize(7);
  Folders folders{arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]};
  if (!folders.store.empty()) folders.updated = read_path_list(folders.store / kUpdatedPaths);
  const std::string& verb = arguments[0];
  if (folders.view.empty()) return fail(Cause::system, "only smith starts this program");
  const std::string input = SMITH_TRY(read_all(STDIN_FILENO, 256 << 20, Deadline{}));
  if (verb == "keep-checkpoint" || verb == "roll-back") {
    const CheckpointFolders kept{arguments[1], arguments[2], arguments[3], arguments[4], arguments[5], arguments[6]};
    const CheckpointRequest request = SMITH_TRY(schema::parse<CheckpointRequest>(input));
    return verb == "roll-back" ? roll_back(kept, request) : keep_checkpoint(kept, request);
  }
  if (verb == "apply") return apply_to_workspace(folders, input);
  if (verb == "restore") return restore_saved(folders, input);
  if (verb == "outdated") return print_paths(find_outdated(folders, input));
  if (verb == "read" || verb == "write" || verb == "apply-and-read") {
    Files files = SMITH_TRY(unpack_files(input));
    if (verb == "write") return write_files(folders.view, files);
    const auto patch = files.extract(kPatchEntry);
    std::string answer = SMITH_TRY(read_packed(folders.view, files, patch ? kBeforePrefix : ""));
    if (patch) {
      SMITH_TRY(apply_to_workspace(folders, patch.mapped().bytes));
      const std::string after = SMITH_TRY(read_packed(folders.view, files, kAfterPrefix));
      answer += after;
    }
    return write_all(STDOUT_FILENO, answer, Deadline{});
  }
  const Request request = SMITH_TRY(schema::parse<Request>(input));
  if (verb == "revert") return revert_all(folders, request);
  if (verb == "unignored" || verb == "copy-updates") {
    std::vector<std::string> paths;
    for (const std::string& path : request.paths) paths.push_back(decode_path(path));
    if (verb == "copy-updates") return copy_updates(folders, {paths.begin(), paths.end()});
    const Sifted sifted = SMITH_TRY(sift_ignored(paths, folders, request));
    return print_paths(sifted.kept);
  }
  if (verb == "base") {
    // `folders.base` may show the same files, but through an overlay, in which each is several times slower to find.
    const std::string lines =
        SMITH_TRY(print_base({.store = folders.store, .base = folders.store / kSnapshot}, request));
    return write_all(STDOUT_FILENO, lines, Deadline{});
  }
  if (verb == "guard-converted") return guard_converted(folders.store, request);
  if (verb == "note-set-up") return print_paths(note_set_up(folders, request));
  if (verb == "ignored-folders") {
    const IgnoredFolders ignored = SMITH_TRY(find_ignored_folders(folders, request));
    return write_all(STDOUT_FILENO, to_text(schema::write(ignored)), Deadline{});
  }
  const Changes changes = SMITH_TRY(find_changes(folders, request));
  return write_all(STDOUT_FILENO, to_text(schema::write(changes)) + "\n" + changes.patch, Deadline{});
}

}  // namespace
}  // namespace smith::workspace::diff

int main(int argc, char** argv) {
  smith::open_closed_standard_streams();
  const smith::Result<> done = smith::workspace::diff::run_helper({argv + 1, argv + argc});
  if (done) return 0;
  std::fprintf(stderr, "%s\n", done.error().message.c_str());
  return done.error().cause == smith::Cause::input ? 2 : 1;
}
