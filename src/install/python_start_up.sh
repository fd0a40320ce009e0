# shellcheck shell=bash
# Prints a line for each piece of installed code that Python runs as it starts. It uses only the shell's own commands,
# since a package can put a program of any name on PATH.
shopt -s nullglob dotglob
modules_in() {
  for file in "$1"/{site,user}customize{,.*}; do
    if [[ -e $file ]]; then echo "$file"; fi
  done
}
for folder in {"$HOME/.local","$HOME"/*,"${VIRTUAL_ENV:-/none}",/testbed/*,/testbed/*/.venv}/lib/python*/site-packages; do
  modules_in "$folder"
  for paths in "$folder"/*.pth; do
    case ${paths##*/} in
      # setuptools, virtualenv, coverage and editable installs have these.
      distutils-precedence.pth | _virtualenv.pth | a1_coverage.pth | pytest-cov.pth | __editable__*.pth) continue ;;
    esac
    while read -r line || [[ -n $line ]]; do
      case $line in
        *import[[:space:]]*) echo "$paths" ;;
        /*) modules_in "$line" ;;
        ?*) modules_in "$folder/$line" ;;
      esac
    done <"$paths"
  done
done
