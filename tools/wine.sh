#!/usr/bin/env bash
# wine.sh FOLDER COMMAND...: runs a Windows command, with FOLDER/python on its path.
# It needs Debian's wine, wine64, binutils and bubblewrap.
set -euo pipefail

# Wine links COM1 and its like to the machine's real ports, so give it a /dev that has none.
if [ -z "${WITHOUT_PORTS:-}" ]; then
    WITHOUT_PORTS=1 exec bwrap --bind / / --dev /dev "$0" "$@"
fi

folder=$(realpath "$1")
shift
python="Z:${folder//\//\\}\\python"
export WINEPREFIX="$folder/prefix" WINEDEBUG=-all WINEPATH="$python;$python\\Library\\bin"
# Wine 8's own ucrtbase lacks crealf, which NumPy needs.
export WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe=;ucrtbase=n,b'
unset PYTHONPATH PYTHONDONTWRITEBYTECODE NUMBA_CACHE_DIR MLTC_DATA

# Python under Wine needs pipes for its streams. Wine's services close them soon after it ends.
run() {
    : | wine "$@" 2>&1 | cat
}

# Wine 8 also lacks ProcessPrng, which pydantic-core needs.
random_numbers="$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
if [ ! -e "$random_numbers" ]; then
    run wineboot --init
    run winecfg -v win10
    printf 'LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' \
        >"$folder/forward.def"
    ld -m i386pep --shared --entry 0 "$folder/forward.def" -o "$random_numbers"
fi

if compgen -G "$WINEPREFIX/dosdevices/com*" || compgen -G "$WINEPREFIX/dosdevices/lpt*"; then
    echo "This prefix is linked to real ports. Remove $WINEPREFIX." >&2
    exit 1
fi
run "$@"
