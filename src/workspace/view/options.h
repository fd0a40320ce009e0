#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

namespace smith::workspace {

/// A container image with a repository at /testbed. It is not trusted, and never written to.
struct Image {
  std::string name;  ///< For messages. With `Options::container`, the engine must hold an image of this name.
  /// Where it is unpacked, with every file owned by this user. Not used with `Options::container`.
  fs::path root;
  std::vector<std::string> environment;  ///< Its own, as NAME=value. An engine is asked instead.
  /// Leaves in /testbed/.git only HEAD, its ancestors and their tags: no other ref, reflog, remote or object.
  bool hides_later_history = false;
};

/// What the user asked of a project's jails.
struct Options {
  fs::path root;
  std::vector<std::string> hide;      ///< Globs of more files to keep from the model.
  std::vector<std::string> reveal;    ///< Globs of files to show though they look like secrets.
  std::vector<std::string> readable;  ///< More folders of the host, as absolute paths.
  /// Files that may hold the user's keys, as absolute paths. They are hidden wherever they lie.
  std::vector<std::string> private_files;
  std::vector<std::string> disabled_walls;
  std::string container;

  /// In place of `root`. Commands run as root in the image, which has no secrets to hide and brings its own toolchain.
  std::optional<Image> image;
  /// A command that runs once, with the network, as the project is opened. What it writes in the tree, the home and
  /// the caches is in every workspace, and its changes to the project's own files are in every patch. Its failure is an
  /// input error with the end of its output.
  std::string setup;
  std::string check;  ///< The command that will judge the work. A large folder that it removes must be copied.
  std::function<void(std::string_view)> on_setup_output;  ///< Optional. It gets raw bytes, as they come.
  std::vector<int> ports;                                 ///< TCP ports of the host's loopback that commands reach.
  std::map<std::string, std::string> variables;           ///< For every command. They override all others.
  bool network = false;  ///< Every command has the host's network. Only a grader asks for that.

  [[nodiscard]] bool turns_namespaces_off() const { return std::ranges::count(disabled_walls, "namespaces") > 0; }
  /// The flag that grants access to the network, if one was given.
  [[nodiscard]] std::string_view network_flag() const {
    if (!setup.empty()) return "--setup";
    return ports.empty() ? "" : "--allow-port";
  }
};

}  // namespace smith::workspace
