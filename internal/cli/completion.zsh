#compdef spool
_spool() {
    local -a found
    found=(${(f)"$(${~words[1]} __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
    if [[ $found[1] == :files ]]; then
        compset -P '--*='
        _files
    else
        found=("${(@)found%$'\t'}")
        found=("${(@)found/$'\t'/:}")
        _describe spool found
    fi
}
if [[ $funcstack[1] == _spool ]]; then
    _spool "$@"
else
    compdef _spool spool
fi
