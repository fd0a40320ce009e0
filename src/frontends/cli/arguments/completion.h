#pragma once

#include <string>
#include <vector>

#include "frontends/cli/arguments/syntax.h"

namespace smith::cli {

/// What a shell should offer for the last of `words`, which are the arguments typed so far. The scripts of
/// packaging/completion ask this at each Tab, and so know no command or flag themselves.
///
/// The first line says which paths to offer too: "files", "folders" or "none". Each other line is a word, perhaps with
/// a tab and its meaning. After `--flag=`, the words are those of the value alone.
///
/// What stands for a value tells what it may be. FILE, PATH, SOCKET and a name with an extension are files, DIR is a
/// folder, RUN is a folder or a kept run, and a part in small letters, as in "FILE|gold", is itself.
std::string completions_of(const CommandSyntax& program, std::vector<std::string> words);

}  // namespace smith::cli
