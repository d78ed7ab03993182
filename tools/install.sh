# shellcheck shell=bash
# Functions that install missing tools, shared by ./bazelw and the scripts in tools/. Each returns
# at once when there is nothing to do, and otherwise installs or exits saying what to install.

FEEDLINE_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/feedline

die() {
  printf '%s\n' "$@" >&2
  exit 1
}

# need_debian_packages LIST: each line of the file LIST is a package and a file that it provides.
need_debian_packages() {
  local package file missing=() as_root=()
  while read -r package file; do
    [[ -z $package || $package == \#* ]] || compgen -G "$file" >/dev/null || missing+=("$package")
  done <"$1"
  ((${#missing[@]} > 0)) || return 0

  command -v apt-get >/dev/null ||
    die "feedline needs your system's equivalents of these Debian 12 packages:" "  ${missing[*]}"
  if ((EUID != 0)); then
    as_root=(sudo)
    sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v 2>/dev/null; } ||
      die "feedline needs some packages, and installing them takes root. Run this as root:" \
        "  apt-get update && apt-get install ${missing[*]}"
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get -qq update >&2 || true # The lists at hand may be good enough.
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
    install -y --no-install-recommends "${missing[@]}" </dev/null >&2 ||
    die "Could not install these packages: ${missing[*]}"
}

# private_apt FOLDER deb|deb-src ARGUMENT...: runs apt-get on the system's mirrors of its own
# distribution, with all its state in FOLDER. It needs no root and changes nothing outside.
# APT_ARCHITECTURE asks for the packages of another kind of processor.
private_apt() {
  local state=$1 kind=$2 origin options
  origin=$(. /etc/os-release && echo "${ID^}")
  mkdir -p "$state"/{lists,archives}/partial "$state/parts"
  touch "$state/status"
  apt-get indextargets --no-release-info --format "$kind"' $(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Created-By: Packages' | grep -iE "/$origin(-security)?/ " | sort -u >"$state/sources.list"
  options=(-qq -o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/parts"
    -o "Dir::State::Lists=$state/lists" -o "Dir::State::Status=$state/status" -o "Dir::Cache=$state"
    -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)"
    -o "APT::Architecture=${APT_ARCHITECTURE:-$(dpkg --print-architecture)}"
    -o "APT::Architectures=${APT_ARCHITECTURE:-$(dpkg --print-architecture)}")
  apt-get "${options[@]}" update && apt-get "${options[@]}" "${@:3}"
}

# need_conda_package SPEC PREFIX PROGRAM [SPEC...]: makes PREFIX/bin/PROGRAM from conda-forge.
need_conda_package() {
  local spec=$1 prefix=$2 program=$3 conda log
  [[ ! -x $prefix/bin/$program ]] || return 0
  conda=$(type -P micromamba || type -P mamba || type -P conda || echo "${MAMBA_EXE:-${CONDA_EXE:-}}")
  [[ -n $conda ]] ||
    die "feedline needs ${spec/=/ }, which it installs from conda-forge, and has found no conda." \
      "Install micromamba, which needs no root, and then run this command again:" \
      '  "${SHELL}" <(curl -L https://micro.mamba.pm/install.sh) && export PATH=~/.local/bin:$PATH' \
      "mamba or conda on PATH will do as well${FEEDLINE_OTHER_WAY:+, and so will $FEEDLINE_OTHER_WAY}."
  echo "Installing $spec from conda-forge in $prefix" >&2
  mkdir -p "$(dirname "$prefix")"
  (
    flock 9
    [[ ! -x $prefix/bin/$program ]] || exit 0
    rm -rf "$prefix"
    # Its quiet mode would hide the reason for a failure too.
    log=$("$conda" create -y -p "$prefix" --override-channels -c conda-forge "$spec" "${@:4}" \
      </dev/null 2>&1) || { rm -rf "$prefix" && die "$(tail -n 20 <<<"$log")"; }
  ) 9>"$prefix.lock" || die "Could not install $spec with $conda."
}

# need_venv FOLDER: makes a Python virtual environment there.
need_venv() {
  [[ ! -x $1/bin/pip ]] || return 0
  python3 -c 'import ensurepip, os, sysconfig as s; os.stat(s.get_path("include") + "/Python.h")' \
    2>/dev/null || need_debian_packages <(printf '%s\n' \
    "python3-dev /usr/include/python3*/Python.h" "python3-venv /usr/lib/python3*/ensurepip")
  python3 -m venv --clear "$1" || die "Could not make a virtual environment in $1."
}

# need_python_packages FOLDER REQUIREMENT...: a virtual environment there that has them.
need_python_packages() {
  local venv=$1
  shift
  [[ $(cat "$venv/installed" 2>/dev/null) != "$*" ]] || return 0
  need_venv "$venv"
  "$venv/bin/pip" install -q --disable-pip-version-check "$@" || die "Could not install $*."
  echo "$*" >"$venv/installed"
}
