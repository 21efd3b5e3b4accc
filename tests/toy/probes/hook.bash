# Defines `use`, which logs each load in the format of tracer/trace/hook_log.py.
use() {
    local place="\"$PWD/${BASH_SOURCE[1]}\", \"${BASH_LINENO[0]}\"" log=/trace/${LOG:-hook}
    if [[ ! -f /opt/toy/$1 ]]; then
        echo "[\"fail\", \"$1\", $place, \"not installed\", \"\"]" >>"$log"
        exit 1
    fi
    echo "[\"ask\", \"$1\", \"/opt/toy/$1\", $place]" >>"$log"
    source "/opt/toy/$1"
}
