#pragma once

#include <string>
#include <vector>

#include <CLI/CLI.hpp>

namespace smith::cli {

/// What a shell should offer for the last of `words`, which are the arguments typed so far. The scripts of
/// packaging/completion ask this at each Tab, and so know no command or flag themselves.
///
/// The first line says which paths to offer too: "files", "folders" or "none". Each other line is a word, perhaps with
/// a tab and its meaning. After `--flag=`, the words are those of the value alone.
///
/// The name of a value in the help says what to offer. FILE, PATH, SOCKET and a name with an extension are files, DIR
/// is a folder, RUN is a folder or the name of a stored run, and a lower-case part, as in "FILE|gold", is a literal
/// word.
std::string completions_of(CLI::App& program, std::vector<std::string> words);

}  // namespace smith::cli
