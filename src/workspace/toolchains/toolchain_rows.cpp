#include "workspace/toolchains/toolchain_rows.h"

#include <algorithm>

namespace smith::workspace {

const std::vector<Installation>& installations() {
  static const std::vector<Installation> rows = {
      {.variable = "VIRTUAL_ENV",
       .in_tree = {".venv", "venv", "env", ".env"},
       .environments = {"$POETRY_VIRTUALENVS_PATH/*", "$POETRY_CACHE_DIR/virtualenvs/*",
                        "$XDG_CACHE_HOME/pypoetry/virtualenvs/*"},
       .program = "python3",
       .marker = "pyvenv.cfg",
       .parts = {"pyvenv.cfg", "bin", "lib", "lib64", "include", "share"},
       .offline = {{"UV_NO_SYNC", "1"}}},
      {.variable = "CONDA_PREFIX",
       .program = "python3",
       .marker = "conda-meta",
       .parts = {"bin", "lib", "lib64", "libexec", "include", "share", "ssl", "x86_64-conda-linux-gnu"}},
      {.variable = "PYENV_ROOT",
       .program = "python3",
       .marker = "shims",
       .parts = {"bin", "shims", "libexec", "plugins", "pyenv.d", "versions", "version"},
       .passed = {"PYENV_VERSION"}},
      {.program = "python3", .marker = "bin/pydoc3", .parts = {"bin", "lib", "lib64", "include"}},
      {.program = "node", .marker = "include/node", .parts = {"bin", "lib", "include", "ssl/openssl.cnf"}},
      {.program = "node", .marker = "../../../versions/node", .parts = {"bin", "lib", "include"}},  // nvm
      {.variable = "RUSTUP_HOME",
       .places = {"~/.rustup"},
       .marker = "toolchains",
       .parts = {"toolchains", "settings.toml"},
       .passed = {"RUSTUP_TOOLCHAIN"}},
      {.program = "cargo", .marker = "bin/rustup", .parts = {"bin"}},
      {.program = "cargo", .marker = "lib/rustlib", .parts = {"bin", "lib", "libexec"}},
      {.variable = "GOROOT",
       .program = "go",
       .marker = "pkg/tool",
       .parts = {"bin", "pkg", "src", "lib", "api", "misc", "go.env", "VERSION"}},
      {.variable = "JAVA_HOME", .program = "java", .marker = "lib/jvm.cfg", .parts = {"bin", "lib", "conf", "release"}},
      {.program = "mvn",
       .marker = "bin/m2.conf",
       .parts = {"bin", "boot", "lib", "conf/logging", "conf/toolchains.xml"}},
      {.program = "cmake", .marker = "bin/ctest", .parts = {"bin/{cmake,ctest,cpack}", "share/cmake-*"}},
  };
  return rows;
}

const std::vector<Ecosystem>& ecosystems() {
  static const std::vector<Ecosystem> rows = {
      {.manifests = {"Cargo.toml"},
       .programs = {"cargo", "rustc", "rustdoc"},
       .caches = {{.places = {"$CARGO_HOME", "~/.cargo"},
                   .told = {"CARGO_HOME={}"},
                   .only = {"bin", "registry", "git"},
                   .hidden = {"git/db/*/FETCH_HEAD", "git/checkouts/*/*/.git/{FETCH_HEAD,logs}"},
                   .settings = {"config.toml", "config"}},
                  {.places = {"$CARGO_TARGET_DIR"}, .told = {"CARGO_TARGET_DIR={}"}}},
       .passed = {"RUSTFLAGS", "RUSTDOCFLAGS", "CARGO_INCREMENTAL", "CARGO_BUILD_TARGET"},
       .offline = {{"CARGO_NET_OFFLINE", "true"}}},
      {.manifests = {"go.mod"},
       .programs = {"go", "gofmt"},
       .caches = {{.places = {"$GOMODCACHE", "$GOPATH/pkg/mod", "~/go/pkg/mod"},
                   .told = {"GOMODCACHE={}"},
                   .hidden = {"cache/vcs"}},
                  {.places = {"$GOCACHE", "$XDG_CACHE_HOME/go-build"}, .told = {"GOCACHE={}"}}},
       .shown = {"$GOBIN", "$GOPATH/bin", "~/go/bin"},
       .passed = {"GOFLAGS", "GOTOOLCHAIN", "GOEXPERIMENT", "GOPRIVATE", "GONOSUMDB", "CGO_ENABLED"},
       .offline = {{"GOPROXY", "off"}}},
      {.manifests = {"package.json"},
       .programs = {"node", "pnpm"},
       .caches = {{.places = {"$npm_config_cache", "$NPM_CONFIG_CACHE", "~/.npm"},
                   .told = {"npm_config_cache={}"},
                   .only = {"_cacache", "_npx"}},
                  {.places = {"$COREPACK_HOME", "$XDG_CACHE_HOME/node/corepack"}, .told = {"COREPACK_HOME={}"}}},
       .offline = {{"npm_config_offline", "true"},
                   {"npm_config_update_notifier", "false"},
                   {"COREPACK_ENABLE_NETWORK", "0"}}},
      {.manifests = {"pnpm-lock.yaml"},
       .caches = {{.places = {"$PNPM_HOME", "$XDG_DATA_HOME/pnpm"},
                   .told = {"PNPM_HOME={}", "npm_config_store_dir={}/store", "pnpm_config_store_dir={}/store"}},
                  {.places = {"$XDG_CACHE_HOME/pnpm"}, .told = {"npm_config_cache_dir={}"}}}},
      {.manifests = {"uv.lock", "pyproject.toml", "requirements.txt"},
       .programs = {"uv", "uvx"},
       .caches = {{.places = {"$UV_CACHE_DIR", "$XDG_CACHE_HOME/uv"},
                   .told = {"UV_CACHE_DIR={}", "UV_LINK_MODE=copy"},
                   .hidden = {"git-v*/{db/*,checkouts/*/*}/.git/{FETCH_HEAD,logs}"}},
                  {.places = {"$UV_PYTHON_INSTALL_DIR", "$XDG_DATA_HOME/uv/python"},
                   .told = {"UV_PYTHON_INSTALL_DIR={}"}}},
       .offline = {{"UV_OFFLINE", "1"}}},
      {.manifests = {"poetry.lock"},
       .programs = {"poetry"},
       .caches = {{.places = {"$POETRY_CACHE_DIR", "$XDG_CACHE_HOME/pypoetry"},
                   .told = {"POETRY_CACHE_DIR={}"},
                   .hidden = {"virtualenvs/*/pip.conf", "virtualenvs/*/src/*/.git"}}}},
      {.manifests = {"pom.xml"},
       // Maven rejects a cached file from a mirror that it does not know, and settings.xml, which names the mirror, is
       // hidden.
       .caches = {{.places = {"$MAVEN_LOCAL_REPOSITORY", "~/.m2/repository"},
                   .told = {"MAVEN_OPTS=-Dmaven.repo.local={}",
                            "MAVEN_OPTS=-Daether.enhancedLocalRepository.trackingFilename=_smith.repositories"}},
                  {.places = {"~/.m2/wrapper"}, .told = {"MAVEN_USER_HOME={}/.."}}},
       .shown = {"/etc/maven/{m2.conf,logging,toolchains.xml}",
                 "/etc/java-*-openjdk/{security,*.cfg,*.properties,*.policy}"},
       .settings = {"/etc/maven/settings.xml"},
       .offline = {{"MAVEN_ARGS", "--offline"}}},
      {.manifests = {"CMakeLists.txt"},
       .programs = {"ninja", "ccache"},
       .caches = {{.places = {"$CCACHE_DIR", "$XDG_CACHE_HOME/ccache"},
                   .told = {"CCACHE_DIR={}"},
                   .hidden = {"ccache.conf"}},
                  {.places = {"$CPM_SOURCE_CACHE"}, .told = {"CPM_SOURCE_CACHE={}"}}},
       .shown = {"$CMAKE_PREFIX_PATH/{include,lib,lib64,share/cmake,share/*/cmake,share/pkgconfig}"},
       .passed = {"CMAKE_PREFIX_PATH", "CMAKE_GENERATOR", "CMAKE_BUILD_TYPE", "CC", "CXX", "CFLAGS", "CXXFLAGS"}},
  };
  return rows;
}

const std::vector<SavedSetting>& saved_settings() {
  static const std::vector<SavedSetting> rows = {
      {"GOPATH", "$XDG_CONFIG_HOME/go/env", "GOPATH="},
      {"GOMODCACHE", "$XDG_CONFIG_HOME/go/env", "GOMODCACHE="},
      {"GOCACHE", "$XDG_CONFIG_HOME/go/env", "GOCACHE="},
      {"GOFLAGS", "$XDG_CONFIG_HOME/go/env", "GOFLAGS="},
      {"npm_config_cache", "~/.npmrc", "cache="},
      {"MAVEN_LOCAL_REPOSITORY", "~/.m2/settings.xml", "<localRepository>", "</localRepository>"},
  };
  return rows;
}

const std::vector<std::string>& system_settings() {
  static const std::vector<std::string> places = {
      "/usr/{,local/,local/*/}{etc/{npmrc,yarnrc,pip.conf,gitconfig,gemrc,condarc},pip.conf,.condarc}",
      "/usr/{,local/,local/*/}{lib/node_modules,share/nodejs}/npm/npmrc",
      "/usr/{share,lib,local,local/share,local/lib}/{*maven*,*maven*/*,mvn*}/conf/settings.xml",
      "$MAVEN_HOME/conf/settings.xml", "$M2_HOME/conf/settings.xml"};
  return places;
}

bool names_written_cache(const std::string& variable) {
  return variable == "GOCACHE" || variable == "UV_CACHE_DIR" || variable == "CCACHE_DIR";
}

bool is_manifest(const std::string& name) {
  return std::ranges::any_of(ecosystems(),
                             [&](const Ecosystem& row) { return std::ranges::count(row.manifests, name) > 0; });
}

}  // namespace smith::workspace
