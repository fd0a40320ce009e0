# shellcheck shell=bash
# What the scripts share: the check of the system, and installing what is missing.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

BUILD_PACKAGES=(
  ca-certificates cmake g++ git libcli11-dev libcurl4-openssl-dev libedit-dev libexpected-dev libfmt-dev
  libkainjow-mustache-dev libmd4c-dev libmicrohttpd-dev libseccomp-dev libssl-dev libtomlplusplus-dev libutf8proc-dev
  ninja-build nlohmann-json3-dev pkg-config python3 python3-dev python3-venv ripgrep universal-ctags zlib1g-dev
)
CHECK_PACKAGES=(clang-19 libclang-rt-19-dev libgmock-dev libgtest-dev librapidcheck-dev)
VENV=build/venv

die() {
  printf '%s\n' "$@" >&2
  exit 1
}

require_supported_system() {
  [[ $(uname -s) == Linux ]] ||
    die "Agent Smith needs Linux: its sandbox is made of Linux kernel features." \
      "On Windows use WSL 2, and on macOS a Linux virtual machine, with Debian 12+ or Ubuntu 24.04+."
  [[ $(uname -r) != *-Microsoft ]] || die "WSL 1 has no Linux kernel. Run: wsl --set-version <distribution> 2"
  command -v apt-get >/dev/null ||
    die "These scripts install packages with apt, on Debian 12+ or Ubuntu 24.04+." \
      "On this system, install the equivalents of:" "  ${BUILD_PACKAGES[*]}" \
      "Then run: cmake --preset release && cmake --build build"
  local system version
  # shellcheck disable=SC1091
  read -r system version < <(. /etc/os-release && echo "${ID:-linux} ${VERSION_ID:-}")
  if [[ $system == debian && ${version:-99} -lt 12 || $system == ubuntu && ${version%%.*} -lt 24 ]]; then
    die "$system $version lacks libraries that Agent Smith needs. Use Debian 12+ or Ubuntu 24.04+."
  fi
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Root's files in the build folder would stop its owner's next build.
as_owner() { runuser --user "$(stat -c %U .)" -- "$@"; }

installed_packages() {
  dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u
}

# Debian enables the services of a package as it installs it. The tests start their own, on loopback.
# disable_new_services PACKAGES: disables the services of each installed package that is not among these lines.
disable_new_services() {
  local added files file
  mapfile -t added < <(installed_packages | comm -13 <(echo "$1") -)
  ((${#added[@]})) || return 0
  mapfile -t files < <(dpkg-query -L "${added[@]}" |
    grep -E '^/etc/init.d/.|/systemd/system/[^/@]+\.(service|socket|timer|path)$')
  for file in "${files[@]}"; do
    if [[ $file == /etc/init.d/* ]]; then
      as_root update-rc.d "${file##*/}" disable
    elif command -v systemctl >/dev/null; then
      as_root systemctl --quiet disable "${file##*/}"
    fi || echo "${file##*/} could not be disabled, and may start at the next boot."
  done
}

# Installs those that are missing. It removes no package, and starts no service now or at the next boot.
install_packages() {
  require_supported_system
  local before missing
  before=$(installed_packages)
  mapfile -t missing < <(printf '%s\n' "$@" | sort -u | comm -23 - <(echo "$before"))
  ((${#missing[@]})) || return 0
  echo "These packages are missing, and will be installed with apt-get: ${missing[*]}" >&2
  ((EUID == 0)) || command -v sudo >/dev/null || die "There is no sudo here. As root, run: apt-get install ${missing[*]}"
  as_root apt-get update -qq >&2
  (
    # This also runs after a failure or Ctrl-C, since the next run would take those packages for the user's own.
    trap 'disable_new_services "$before"' EXIT
    # systemd starts nothing while it is offline, and System V's init starts nothing in run level 1. On Ubuntu,
    # needrestart would restart the user's services.
    as_root env DEBIAN_FRONTEND=noninteractive SYSTEMD_OFFLINE=1 RUNLEVEL=1 NEEDRESTART_SUSPEND=1 \
      apt-get install -y -qq -o Dpkg::Use-Pty=0 --no-remove --no-install-recommends "${missing[@]}" >/dev/null
  ) >&2 || die "apt-get could not install ${missing[*]}. No package was removed."
}

# offer_namespaces PROGRAM: where AppArmor restricts user namespaces, offers to allow them to PROGRAM. It fails if they
# stay restricted. With no terminal it only prints the command.
offer_namespaces() {
  local offer answer
  offer=$(packaging/allow-namespaces --offer "$1")
  [[ $offer ]] || return 0
  printf '%s\n' "$offer" >&2
  [[ -t 0 && -t 2 ]] && read -r -p 'Run it now? [y/N] ' answer && [[ $answer == [yY]* ]] &&
    as_root packaging/allow-namespaces "$1" >&2
}

# Ubuntu's Chromium is a snap, which cannot open the tests' files in /tmp. There Playwright gets its own.
install_browser() {
  if grep -qx ID=debian /etc/os-release; then
    install_packages chromium
  elif ! cmp -s tests/requirements.txt $VENV/has-browser; then
    $VENV/bin/playwright install --with-deps --only-shell chromium >&2
    cp tests/requirements.txt $VENV/has-browser
  fi
}

# Debian's package of the registry would serve every interface, so only its program is unpacked, into build/.
unpack_registry() {
  [[ ! -x build/registry/usr/bin/docker-registry ]] || return 0
  mkdir -p build/registry
  [[ $(apt-get download --print-uris docker-registry 2>/dev/null) ]] || as_root apt-get update -qq >&2
  (cd build/registry && apt-get download -qq -o APT::Sandbox::User=root docker-registry >&2 &&
    dpkg-deb --extract docker-registry_*.deb . && rm docker-registry_*.deb)
}

# install_venv FOLDER REQUIREMENTS
install_venv() {
  cmp -s "$2" "$1/requirements.txt" && return
  /usr/bin/python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check -r "$2"
  cp "$2" "$1/requirements.txt"
}

# The tests' and the linters' Python packages, in a virtual environment of the system's own Python.
install_python_packages() {
  install_venv $VENV tests/requirements.txt
}

install_what_tests_need() {
  # Docker CE brings a runc of its own, and conflicts with Debian's.
  local runtime=()
  PATH=$PATH:/usr/sbin command -v runc >/dev/null || runtime=(runc)
  install_packages "${BUILD_PACKAGES[@]}" "${CHECK_PACKAGES[@]}" mmdebstrap openssl patch podman uidmap \
    busybox-static git-lfs python3-pip skopeo umoci dpkg-dev fish groff-base tmux zsh "${runtime[@]}"
  unpack_registry
  install_python_packages
  install_browser
  scripts/fetch-projects node cmake go rust
  install_node
  PATH=$PWD/build/node/bin:$PATH install_node_packages tests/e2e/acp/package.json build/acpx
}

# install_from_conda_forge SPEC PREFIX, after install_python_packages
install_from_conda_forge() {
  $VENV/bin/python src/llm/local/conda_install.py "${SMITH_CONDA_CHANNEL:-conda-forge}" "$1" "$2" "$PWD/build/conda-cache"
}

# Debian's is too old for the protocols' own clients.
install_node() {
  [[ -x build/node/bin/npm ]] || install_from_conda_forge 'nodejs 22.*' "$PWD/build/node"
}

# install_node_packages PACKAGE_JSON PREFIX
install_node_packages() {
  cmp -s "$1" "$2/installed.json" && return
  install -D -m 644 "$1" "$2/package.json"
  npm install --prefix "$2" --ignore-scripts --no-audit --no-fund --no-package-lock --loglevel=error >&2
  cp "$1" "$2/installed.json"
}

# A compiler, or a test with its browser or toolchain, may take over a gigabyte. So a machine with many cores and little
# memory runs fewer at once.
parallel_jobs() {
  awk -v cores="$(nproc)" '/^MemAvailable/ { fit = int($2 / 1500000); print (fit < 1 ? 1 : fit < cores ? fit : cores) }' \
    /proc/meminfo
}

# build_preset PRESET FOLDER [TARGET]
build_preset() {
  cmake --preset "$1" --log-level=WARNING >/dev/null
  cmake --build "$2" --target "${3:-all}" --parallel "$(parallel_jobs)" >&2
}
