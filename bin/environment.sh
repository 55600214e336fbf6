# Sourced by the scripts beside it. Everything that they install goes in .venv and .tools,
# unless the system's package manager has to supply a program.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export PATH="$PWD/.venv/bin:$PWD/.tools/bin:$PATH"
unset PYTHONDONTWRITEBYTECODE  # Each process would otherwise compile its imports again.

# install_project [EXTRAS]
install_project() {
    if [ ! -x .venv/bin/uv ]; then
        "${PYTHON:-python3}" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
            echo "modelblame needs Python 3.11 or later. Set PYTHON to one." >&2
            exit 1
        }
        echo "Setting up .venv..." >&2
        "${PYTHON:-python3}" -m venv .venv
        .venv/bin/python -m pip install --quiet --disable-pip-version-check uv
    fi
    uv pip install --quiet --python .venv --constraints constraints.txt --editable ".${1:+[$1]}"
}

# install_environment NAME REQUIREMENT...: a Python environment of its own, in .tools/NAME.
install_environment() {
    local folder=".tools/$1"
    shift
    [ -d "$folder" ] || uv venv --quiet --python .venv/bin/python "$folder"
    uv pip install --quiet --python "$folder" "$@"
}

# need PROGRAM DEBIAN_PACKAGE CONDA_PACKAGE: put a program on PATH. A dash stands for no package.
# conda-forge comes first, since it needs no root and starts no system service.
need() {
    command -v "$1" >/dev/null && return
    echo "Installing $1..." >&2
    from_conda_forge "$1" "$3" || from_system "$2" || {
        echo "Could not install $1. Install it, or micromamba, and run this again." >&2
        return 1
    }
}

from_conda_forge() {
    local conda folder="$PWD/.tools/$2"
    conda=$(command -v micromamba || command -v mamba || command -v conda) || return
    [ "$2" != - ] || return
    "$conda" create --quiet --yes --prefix "$folder" --override-channels -c conda-forge "$2" \
        >/dev/null || return
    mkdir -p .tools/bin
    ln -sf "$folder/bin/$1" .tools/bin/
}

from_system() {
    [ "$1" != - ] || return
    if command -v apt-get >/dev/null; then
        as_root apt-get -qq update &&
            as_root apt-get -qq install --no-install-recommends "$1" >/dev/null
    else
        command -v brew >/dev/null && brew install "${1%-server}"
    fi
}

as_root() {
    if [ "$(id -u)" != 0 ]; then set -- sudo --preserve-env=DEBIAN_FRONTEND "$@"; fi
    DEBIAN_FRONTEND=noninteractive "$@"
}

need_redis() {
    command -v valkey-server >/dev/null || need redis-server redis-server redis-server
}
