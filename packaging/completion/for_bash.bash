# shellcheck shell=bash
# Completion of smith for bash. The program itself says what may come next.

_smith() {
  local words=() offers=() rest=${COMP_LINE:0:COMP_POINT} word spaces index
  # Bash also parts words at = and :, so those that touch are joined again.
  for ((index = 0; index <= COMP_CWORD; index++)); do
    spaces=${rest%%[![:space:]]*}
    rest=${rest#"$spaces"}
    word=${COMP_WORDS[index]}
    ((index < COMP_CWORD)) || word=$rest
    rest=${rest#"$word"}
    if [[ $spaces ]] || ((index == 0)); then words+=("$word"); else words[-1]+=$word; fi
  done
  if ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[COMP_CWORD - 1]} == *[\<\>] || ${COMP_WORDS[COMP_CWORD]} == *[\<\>] ]]; then
    compopt -o default
    COMPREPLY=()
    return
  fi
  mapfile -t offers < <("${1/#\~\//$HOME/}" __complete "${words[@]:1}" 2>/dev/null)
  COMPREPLY=()
  for word in "${offers[@]:1}"; do COMPREPLY+=("${word%%$'\t'*}"); done

  # Bash completes paths best by itself, but files only if nothing else is offered.
  case ${offers[0]:-} in
    folders) compopt -o plusdirs ;;
    files)
      compopt -o default
      if ((${#COMPREPLY[@]})); then
        compopt -o filenames
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
      fi
      ;;
  esac
}

complete -F _smith smith
