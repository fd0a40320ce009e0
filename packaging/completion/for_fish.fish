# Completion of smith for fish. The program itself says what may come next.

function __smith_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct | string unescape)
    set -l program (string replace -r '^~/' $HOME/ -- $words[1])
    command -q $program; or return
    set -l offers (command $program __complete $words[2..] "$typed" 2>/dev/null)
    set -l flag (string match -r -- '^--[^=]+=' "$typed")
    set -l value (string replace -r -- '^--[^=]+=' '' "$typed")
    switch "$offers[1]"
        case files
            set -a offers (__fish_complete_path "$value")
        case folders
            set -a offers (__fish_complete_directories "$value" '')
    end
    string join \n -- "$flag"$offers[2..]
end

complete -c smith -e
complete -c smith -f -a '(__smith_complete)'
