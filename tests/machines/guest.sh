#!/usr/bin/env bash
# What a guest of scripts/test-machines does, as root. It changes the system, so it is not for any other machine.
set -euo pipefail
[[ -f /etc/systemd/system/guest.service ]] || { echo "This runs only in a guest of scripts/test-machines." >&2 && exit 2; }
cd /srv
# shellcheck disable=SC1091
. ./settings

WHEEL=/home/newcomer/wheel
DELEGATED=(systemd-run --user --scope --quiet -p Delegate=yes)
RESTRICTED=(aa-exec -p restricted)

# In a login session, with the user's own systemd.
as_user() {
  runuser --login newcomer --command \
    "cd /srv && PYTHONPATH=/srv/tests/e2e PYTEST_ADDOPTS=${PYTEST_ADDOPTS@Q} ${*@Q}" </dev/null | cat
}

# run_tests [PREFIX...] -- ARGUMENT...
run_tests() {
  local prefix=()
  while [[ $1 != -- ]]; do prefix+=("$1") && shift; done
  as_user "${prefix[@]}" /opt/tests/bin/python -m pytest -q -rfE --tb=short --noconftest -p no:cacheprovider \
    -p support.user_fixtures "${@:2}"
}

# says PATTERN COMMAND...
says() {
  local said
  said=$("${@:2}" 2>&1) && grep -E -- "$1" <<<"$said" && return
  printf 'Expected %s from %s:\n%s\n' "$1" "${*:2}" "$said"
  return 1
}

install_wheel() {
  [[ ! -d $WHEEL ]] || return 0
  as_user python3 -m venv --without-pip $WHEEL
  as_user $WHEEL/bin/python "$(echo /usr/share/python-wheels/pip-*.whl)/pip" install --quiet \
    --no-index build/packages/*.whl
}

stage_doctor() {
  says 'in the namespaces tier' as_user build/bin/smith doctor
  says 'yes +cgroup' as_user "${DELEGATED[@]}" build/bin/smith doctor
}

# Two of its four sets of walls use the control group, and the others the watchdog.
stage_guarantees() { run_tests "${DELEGATED[@]}" -- tests/e2e/sandbox/test_sandbox_guarantees.py; }

stage_repository() { run_tests -- tests/e2e/repository/test_repo_{shared_kernel,walls}.py; }

stage_deb() {
  dpkg --install build/packages/*.deb >/dev/null
  as_user python3 -m support.first_tasks
  dpkg --remove agent-smith >/dev/null
}

stage_wheel() {
  install_wheel
  as_user $WHEEL/bin/python -m support.first_sandbox
  as_user env PATH=$WHEEL/bin:/usr/bin python3 -m support.first_repository
}

restrict_namespaces() {
  apparmor_parser --replace tests/machines/restricted.profile
  # Ubuntu's setting, by which the restriction is recognised. A jail gets a /proc only while one is wholly in view.
  mount --mkdir -t proc proc /run/whole-proc
  mount -t tmpfs settings /proc/sys/kernel
  cp -r /run/whole-proc/sys/kernel/{cap_last_cap,ngroups_max,osrelease,overflow?id,pid_max,random} /proc/sys/kernel
  echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns
}

# follow_offer SMITH: runs the command that its first run offers, which must lift the restriction.
follow_offer() {
  local offer
  # shellcheck disable=SC2016
  offer=$(says 'landlock tier.*`sudo ' as_user "${RESTRICTED[@]}" "$1" sandbox) || { echo "$offer" && return 1; }
  echo "$offer"
  offer=${offer#*\`sudo }
  sh -c "${offer%%\`*}"
  as_user "${RESTRICTED[@]}" env PATH="${1%/*}:/usr/bin" python3 -m support.first_repository
}

stage_apparmor() {
  [[ -f /etc/apparmor.d/abi/4.0 ]] || { echo "This AppArmor is too old to restrict user namespaces." && return; }
  apparmor_parser --version | sed -n 1p
  restrict_namespaces
  run_tests "${RESTRICTED[@]}" -- tests/e2e/repository/test_repo_shared_kernel.py -k 'namespaces and not root'

  says 'sudo /usr/libexec/smith/allow-namespaces$' dpkg --install build/packages/*.deb
  follow_offer /usr/bin/smith
  install_wheel
  follow_offer $WHEEL/bin/smith
  as_user "${RESTRICTED[@]}" $WHEEL/bin/python -m support.first_sandbox
  # The second profile has not replaced the first, and neither helps another program.
  says 'in the namespaces tier' as_user "${RESTRICTED[@]}" smith doctor
  says refused as_user "${RESTRICTED[@]}" sh -c 'unshare --user --map-root-user true || echo refused'
  says 'Removed /etc/apparmor.d/smith-' dpkg --remove agent-smith

  # A script's profile passes to all that it starts, which scripts/test relies on.
  printf '#!/usr/bin/env bash\nunshare --user --map-root-user echo allowed\n' | install /dev/stdin "/opt/a {script}"
  says "sudo /srv/packaging/allow-namespaces '/opt/a \{script\}'" packaging/allow-namespaces --offer "/opt/a {script}"
  packaging/allow-namespaces "/opt/a {script}"
  says allowed as_user "${RESTRICTED[@]}" env "/opt/a {script}"
}

# shellcheck disable=SC1091
echo "$(. /etc/os-release && echo "$PRETTY_NAME"), Linux $(uname -r), $(python3 -V), $(systemctl --version | sed -n 1p)"
systemd-sysusers --inline 'u newcomer 1000 - /home/newcomer /bin/bash' 2>/dev/null
install -d -o newcomer -g newcomer /home/newcomer
python3 -m compileall -q --invalidation-mode unchecked-hash build/libexec tests/e2e/support
python3 -m venv --without-pip --system-site-packages /opt/tests
failed=()
for stage in ${SMITH_STAGES:-doctor guarantees repository deb wheel apparmor}; do
  echo "-- $stage"
  # In a condition, a function would not stop at its first failure.
  "stage_$stage" &
  wait $! || failed+=("$stage")
done
if ((${#failed[@]})); then echo "These stages failed: ${failed[*]}"; else echo "Every stage passed."; fi
