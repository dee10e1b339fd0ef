#!/bin/sh
# Installs the programs that `make demo` or `make test` needs and that this machine lacks.
set -eu

missing=
need() { # need PROGRAM DEBIAN_PACKAGE...
	program=$1
	shift
	command -v "$program" >/dev/null || missing="$missing $*"
}

[ -n "${EVIDENCE_CHROMIUM:-}" ] || command -v google-chrome >/dev/null || need chromium chromium fonts-liberation
if [ "$1" != demo ]; then
	need ffmpeg ffmpeg
	need adb adb
	need xvfb-run xvfb xauth
	need unzip unzip
	ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || need initdb postgresql
fi

if [ "$1" = bench ] || [ "$1" = soak ]; then
	need php php-cli php-xml
	need restic restic
	need zstd zstd
fi

if [ -n "$missing" ]; then
	if ! command -v apt-get >/dev/null; then
		echo "Install these with your package manager, then run make again:$missing" >&2
		exit 1
	fi
	sudo=
	[ "$(id -u)" = 0 ] || sudo=sudo
	$sudo apt-get update -qq
	# shellcheck disable=SC2086 # a list of words
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
fi

# Debian has neither an S3 server nor actionlint.
conda=${XDG_CACHE_HOME:-$HOME/.cache}/evidence/tools/conda
has() { [ -x "$conda/bin/$1" ] || command -v "$1" >/dev/null; }
if [ "$1" != demo ] && ! { has weed && has actionlint; }; then
	if ! command -v micromamba >/dev/null; then
		echo "Install micromamba, or put SeaweedFS's weed and actionlint on PATH, then run make again" >&2
		exit 1
	fi
	micromamba create --quiet --yes --prefix "$conda" --override-channels --channel conda-forge seaweedfs actionlint
fi
