# shellcheck shell=bash
# What the scripts share. Sourcing this file moves to the top of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

fail() {
  echo "ebb: error: $*" >&2
  exit 1
}

# Usage: install_missing_packages [HEADING_TO_STOP_AT [HEADING_TO_START_AT]]
install_missing_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so the equivalents of scripts/packages.txt are taken to be installed."
    return
  fi
  local package missing=() as_root=()
  while read -r package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null ||
      missing+=("$package")
  done < <(sed -n "/^${1:-NONE}/q; /^${2:-#}/,\$ { /^[a-z]/p }" scripts/packages.txt)
  ((${#missing[@]} > 0)) || return 0

  echo "Installing with apt-get: ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "that takes root or sudo. Have root install them, and try again."
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Debian 12 has neither Julia nor JAX. They go to build/conda.
install_conda_packages() {
  [[ ! -x build/conda/bin/julia ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "There is no micromamba to install Julia and JAX with, so they are left out."
    return
  fi
  echo "Installing with micromamba: Julia and JAX"
  micromamba create --quiet --yes --prefix "$PWD/build/conda" --channel conda-forge \
    julia=1.12 python=3.11 jax 'jaxlib=*=cpu*' pytest
}

# Usage: build PRESET TARGET [CMAKE_OPTION...]
build() {
  cmake --preset "$1" --log-level=WARNING "${@:3}"
  cmake --build build --target "$2"
}
