#!/bin/bash
# Lists the programs and shared libraries in $1 that are newer than $2, each followed by its DT_NEEDED entries.
find "$1" \( -name CMakeFiles -o -name .git \) -prune -o -type f -newer "$2" \( -perm -u+x -o -name '*.so*' \) -print0 |
    sort -z | head -z -n 2000 |
    while IFS= read -r -d '' file; do
        facts=$(readelf --file-header --program-headers --dynamic --wide "$file" 2>/dev/null) || continue
        if [[ $facts =~ INTERP|EXEC\ \(|Flags:.*PIE ]]; then kind=program; else kind=library; fi
        printf '%s %s\n' "$kind" "$file"
        sed -n 's/.*(NEEDED).*\[\(.*\)\]$/needs \1/p' <<<"$facts"
    done >/trace/binaries
