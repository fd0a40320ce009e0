#compdef smith
# Completion of smith for zsh. The program itself says what may come next.

_smith() {
  local program=${(Q)words[1]} result=1
  local -a offers described expl
  offers=("${(@f)$("${program/#\~\//$HOME/}" __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
  described=("${(@)${(@)offers[2,-1]}/$'\t'/:}")
  compset -P 1 '--[^=]##='
  (($#described)) && _describe smith described && result=0
  case $offers[1] in
    files) _files && result=0 ;;
    folders) _wanted directories expl folder _path_files -/ && result=0 ;;
  esac
  return result
}

if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
  _smith "$@"
else
  compdef _smith smith
fi
