# shellcheck shell=bash
# Sourced by the other scripts.

# install_packages NAME...: installs the Debian packages that are missing, as root or through sudo.
install_packages() {
    local name missing=() as_root=()
    if ! command -v dpkg-query >/dev/null; then
        echo "Not Debian: make sure that your system's versions of these are installed: $*" >&2
        return
    fi
    local installed
    # A package also counts for those that it provides, as other builds of Node.js do for npm.
    installed=$(dpkg-query -W -f='${db:Status-Status} ${Package}, ${Provides}\n' | sed -n 's/^installed //p' |
        tr , '\n' | awk '{print $1}')
    for name in "$@"; do
        grep -qxF "$name" <<<"$installed" || missing+=("$name")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# install_listed FILE: the same for the names in a file, if it exists. "#" starts a comment.
install_listed() {
    local names
    [[ -f $1 ]] || return 0
    read -rd '' -a names < <(sed 's/#.*//' "$1") || true
    install_packages "${names[@]}"
}
