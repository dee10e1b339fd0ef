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
