# shellcheck shell=bash
# What the manual takes its reader to have. The test sets REPOSITORY, and BUILT to the folder with our commands.
set -euo pipefail
[ -x "$BUILT/trace-digest" ] || { echo "Run cargo build --workspace first" >&2; exit 1; }
cargo=$(command -v cargo) vkcube=$(command -v vkcube)
export XDG_DATA_HOME=$PWD/home/data XDG_CACHE_HOME=$PWD/home/cache PATH=$PWD/bin:$BUILT:$PATH

program() {
    mkdir -p "$(dirname "$1")"
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

for game in emulator emulator-old emulator-new old/emulator new/emulator game; do
    program $game "exec '$BUILT/sample-emulator' --headless --scene post --size 64x64 --frames 150"
done
# These two would run until their windows were closed.
program bin/vkcube "exec '$vkcube' --c 20 \"\$@\""
program bin/trace-viewer "case \"\$*\" in *--screenshot*) ;; *) set -- \"\$@\" --screenshot seen.png ;; esac
    exec '$BUILT/trace-viewer' \"\$@\""

mkdir target
ln -s "$BUILT" target/release
cp -r "$REPOSITORY/samples" .
cp "$(printf '%s\n' samples/traces/base/*.gz | head -1)" base.json.gz
cp "$(printf '%s\n' samples/traces/change/*.gz | head -1)" change.json.gz
cp base.json.gz big.json.gz
cp base.json.gz run.json.gz
cp samples/shaders/sources/mesh.{vert,frag} .
cp samples/shaders/sources/gaussian-blur.comp blur.comp
cp samples/shaders/gaussian-blur-wave64.json blur.json
printf '\0\0\201\277' >code.bin # s_endpgm

# Building, installing and benchmarks take minutes. Only what they name is checked.
for script in "$REPOSITORY"/scripts/*; do
    program "scripts/${script##*/}" true
done
sudo() { :; }
cargo() {
    while [ $# -gt 1 ]; do
        case $1 in
            -p | --package) "$cargo" pkgid --offline --manifest-path "$REPOSITORY/Cargo.toml" "$2" ;;
            --path) [ -e "$REPOSITORY/$2/Cargo.toml" ] ;;
            --example) [ -n "$(find "$REPOSITORY" -name target -prune -o -path "*/examples/$2*" -print)" ] ;;
        esac
        shift
    done
}
