# The fetch step. The arguments are an `npm install` that runs no scripts.
set -eu

# --prefer-online asks again about every package, so that a new release is seen at once. It would download every
# archive again too, so those are left to a second pass, which finds them in the cache by their checksums.
"$@" --package-lock-only --prefer-online --loglevel=error >/dev/null

# The lock, the command and the toolchain decide the tree, so an earlier unpacking of the same is copied instead.
# A workspace has several trees, and a large tree takes as long to copy as to unpack.
if [ -z "$(find . -maxdepth 1 -name package-lock.json -size -300k)" ] || grep -q '"link": true' package-lock.json; then
    exec "$@"
fi
key=$({ echo "$DEPGAP_TREE_KEY $*"; cat package.json package-lock.json; } | sha256sum | cut -c1-64)
tree=$npm_config_cache/trees/$key
echo "$key" >.depgap-tree # depgap checks that tree for damage
if [ -d "$tree" ]; then
    exec cp -a "$tree" node_modules
fi
"$@"
if [ -d node_modules ]; then
    mkdir -p "$npm_config_cache/trees"
    partial=$(mktemp -d "$tree.XXXXXX")
    { cp -a node_modules "$partial/tree" && mv -T "$partial/tree" "$tree"; } 2>/dev/null || true
    rm -rf "$partial"
fi
