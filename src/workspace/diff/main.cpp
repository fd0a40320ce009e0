// smith-diff changes VIEW STORE BASE [UPPER]   reads a `Request`; writes `Changes` as a line of JSON, then the patch
// smith-diff edits VIEW STORE BASE             reads a `Request`; writes the user's edits, an encoded path a line
// smith-diff revert or base                    with the arguments of `changes`: see revert.h and base_print.h
// smith-diff apply VIEW [STORE]                reads a patch
// smith-diff read VIEW, or write VIEW          reads `Files`; writes them as they are in the view, or changes the view
//
// Runs inside a jail that none of the model's programs share. It exits with 2 for a patch that does not apply.

#include <cstdio>

#include "base/io.h"
#include "schema/codec.h"
#include "workspace/diff/base_print.h"
#include "workspace/diff/candidates.h"
#include "workspace/diff/files.h"
#include "workspace/diff/ignored.h"
#include "workspace/diff/originals.h"
#include "workspace/diff/patch.h"
#include "workspace/diff/revert.h"

namespace smith::workspace::diff {
namespace {

Result<> run_helper(std::vector<std::string> arguments) {
  arguments.resize(5);
  const Folders folders{arguments[1], arguments[2], arguments[3], arguments[4]};
  const std::string& verb = arguments[0];
  if (folders.view.empty()) return fail(Cause::system, "only smith starts this program");
  const std::string input = SMITH_TRY(read_all(STDIN_FILENO, 256 << 20, Deadline{}));
  if (verb == "apply") {
    if (!folders.store.empty()) SMITH_TRY(restore_originals(folders.store, folders.view));
    return apply_patch(folders.view, input);
  }
  if (verb == "read" || verb == "write") {
    Files files = SMITH_TRY(unpack_files(input));
    if (verb == "write") return write_files(folders.view, files);
    for (auto& [path, version] : files) version = SMITH_TRY(read_version(folders.view, path, kMaxFileBytes));
    return write_all(STDOUT_FILENO, pack_files(files), Deadline{});
  }
  const Request request = SMITH_TRY(schema::parse<Request>(input));
  if (verb == "revert") return revert_all(folders, request);
  if (verb == "base") {
    const std::string lines = SMITH_TRY(print_base(folders, request));
    return write_all(STDOUT_FILENO, lines, Deadline{});
  }
  if (verb == "edits") {
    const Sifted edits = SMITH_TRY(sift_ignored(find_edits(folders, request), folders, request));
    std::string lines;
    for (const std::string& path : edits.kept) lines += encode_path(path) + "\n";
    return write_all(STDOUT_FILENO, lines, Deadline{});
  }
  const Changes changes = SMITH_TRY(find_changes(folders, request));
  return write_all(STDOUT_FILENO, to_text(schema::write(changes)) + "\n" + changes.patch, Deadline{});
}

}  // namespace
}  // namespace smith::workspace::diff

int main(int argc, char** argv) {
  const smith::Result<> done = smith::workspace::diff::run_helper({argv + 1, argv + argc});
  if (done) return 0;
  std::fprintf(stderr, "%s\n", done.error().message.c_str());
  return done.error().cause == smith::Cause::input ? 2 : 1;
}
