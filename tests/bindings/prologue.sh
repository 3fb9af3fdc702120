# Sourced by each script here, whose argument is the build folder. It moves to an empty folder.
set -eu
build=$(cd "$1" && pwd)
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

skip() {
  echo "skipped: $1"
  exit 77
}

# Prints what an object file or a library defines for others to use.
defined_symbols() { nm --defined-only --extern-only "$@" | cut -d' ' -f3 | sort | tr '\n' ' '; }
