#!/bin/bash
# Stands in for GCC's cc1, cc1plus and collect2, by way of COMPILER_PATH, so it sees every compile and link however
# the build spells its commands. Each leaves one record in /trace, which starts with the working folder.
tool=${0##*/}
real=$(env -u COMPILER_PATH "${COLLECT_GCC:-gcc}" -print-prog-name="$tool")
record=$(mktemp /trace/"$tool".XXXXXXXX) || exec "$real" "$@"
pwd -P >"$record"
scratch=$(mktemp)
trap 'rm -f "$scratch"' EXIT

if [[ $tool == collect2 ]]; then
    # A project that writes a map of its own keeps it as it is.
    [[ " $*" == *" -Map"* || " $*" == *" --Map"* ]] && { rm "$record"; "$real" "$@"; exit; }
    "$real" -Map="$scratch" --cref "$@" || exit
    # In the cross-reference table a symbol's first line names its definition, and the next ones its users.
    awk '/^Cross Reference Table/ { table = 1 }
        table && /^[^ ]/ { definition = $NF; sub(/\(.*/, "", definition) }
        table && /^ / && $NF !~ /^\/(usr|lib)\// && definition ~ /^\/(usr|lib)\// { used[definition] = 1 }
        END { for (file in used) print file }' "$scratch" |
        while read -r file; do realpath -s "$file"; realpath "$file"; done >>"$record"
    exit 0
fi

# The build may want the depfile too. -MMD would leave out the system's headers, and a few more do it no harm.
arguments=() depfile= previous=
for argument; do
    case $previous in -MD | -MMD | -MF) depfile=$argument ;; esac
    case $argument in -M | -MM | -E) rm "$record"; "$real" "$@"; exit ;; -MMD) argument=-MD ;; esac
    arguments+=("$argument") previous=$argument
done
[[ $depfile ]] || arguments+=(-MD "${depfile:=$scratch}")
"$real" "${arguments[@]}" || exit
[[ -f $depfile ]] && cat "$depfile" >>"$record"
exit 0
