#pragma once

#include <map>
#include <string>
#include <vector>

/// All that we know of each toolchain, as data. toolchains.cpp reads it.
///
/// A place is an absolute path. It may start with `~`, or with a variable, and then counts only if that is set.
namespace smith::workspace {

/// One kind of installation. It lies at the first of its possible places that holds its marker.
struct Installation {
  std::string variable;              ///< The variable that names its folder.
  std::vector<std::string> in_tree;  ///< Its usual folders in a project. These go first on PATH.
  /// Places, as globs, of Python environments. One counts if the project is installed in it, and then leads PATH.
  std::vector<std::string> environments;
  std::vector<std::string> places;
  std::string program;  ///< Its folder is two levels above this program on PATH.
  std::string marker;
  /// All that the jail sees of it, as globs. Credentials and histories often lie beside these.
  std::vector<std::string> parts;
  std::vector<std::string> passed;             ///< More variables that it reads.
  std::map<std::string, std::string> offline;  ///< Variables that keep it from trying the network.
};

/// A folder that a toolchain downloads or builds into. It is the first of its places, if that exists.
struct CacheRow {
  std::vector<std::string> places;
  std::vector<std::string> told;    ///< NAME=value, where {} is the folder. A name that repeats gets more words.
  std::vector<std::string> only;    ///< If there are any, its other entries are hidden.
  std::vector<std::string> hidden;  ///< Globs.
  /// Files that say where the cache was filled from. Each is shown unless it holds a credential.
  std::vector<std::string> settings;
};

/// What a project needs if one of `manifests` is anywhere in its tree.
struct Ecosystem {
  std::vector<std::string> manifests;
  std::vector<std::string> programs;  ///< Found on PATH, and shown alone or with the Python environment that has them.
  std::vector<CacheRow> caches;
  std::vector<std::string> shown;     ///< Places to show read-only, as globs. A variable may hold a list, as PATH does.
  std::vector<std::string> settings;  ///< The same, unless the file holds a credential.
  std::vector<std::string> passed;
  std::map<std::string, std::string> offline;
};

/// Where a variable that is not set may have its value: between two texts on a line of a file.
struct SavedSetting {
  std::string variable;
  std::string file;
  std::string before;
  std::string after;  ///< Empty for the line's end.
};

const std::vector<Installation>& installations();
const std::vector<Ecosystem>& ecosystems();
const std::vector<SavedSetting>& saved_settings();
/// Places, as globs, of settings that may hold a credential and lie in folders that every jail shows.
const std::vector<std::string>& system_settings();

/// Whether this variable names a cache that must be writable. If the cache is read-only, the variable is left unset.
bool names_written_cache(const std::string& variable);
bool is_manifest(const std::string& name);

}  // namespace smith::workspace
