#!/bin/sh
# In a fresh Debian root: installs the packages in /given, does what docs/install.md says, and purges them.
# There is no systemd to run the units, so their command lines are run as their users. Output is for test_install.py.
set -eu
cd /
export DEBIAN_FRONTEND=noninteractive no_proxy=127.0.0.1

# unit NAME [INSTANCE]: becomes the unit's program.
unit() {
    file=/lib/systemd/system/$1.service
    user=$(sed -n 's/^User=//p' "$file")
    install -d -m 700 -o "$user" "/var/lib/$user" "/var/cache/$user"
    settings=$(sed -n 's/^EnvironmentFile=//p' "$file")
    set -a
    # shellcheck source=/dev/null
    test ! -e "$settings" || . "$settings"
    exec setpriv --reuid "$user" --regid "$user" --init-groups --no-new-privs env HOME="/var/lib/$user" \
        sh -c "exec $(sed -n "s/%i/${2-}/; s/^ExecStart=//p" "$file")"
}

# await COMMAND...
await() {
    for _ in $(seq 1800); do
        "$@" && return
        sleep 0.1
    done
    cat /tmp/*.log >&2
    exit 1
}

token() {
    runuser -u heisen -- heisen token create --config /etc/heisen/heisen.yaml --role "$1"
}

as_ci() {
    runuser -u nobody -- env HEISEN_SERVER="$server" HEISEN_TOKEN="$admin" heisen "$@"
}

has_culprit() {
    as_ci hunts --json | grep -q '"verdict": *"culprit"'
}

apt-get install -y -qq --no-install-recommends /given/*.deb make >&2
echo "enabled: $(cd /etc/systemd/system/multi-user.target.wants && echo heisen*)"
echo "settings: $(stat -c '%U %a' /etc/heisen/worker.env)"

git clone -q /given/shop.bundle /tmp/shop
(cd /tmp/shop && heisen init >&2)
{ echo 'listen: 127.0.0.1:0'; cat /tmp/shop/heisen.yaml; } >>/etc/heisen/heisen.yaml
admin=$(token admin)

unit heisen 2>/tmp/daemon.log &
daemon=$!
trap 'kill $daemon ${worker-} 2>/dev/null || true' EXIT
await grep -q 'listening on' /tmp/daemon.log
server=$(sed -n 's/.*listening on //p' /tmp/daemon.log)
printf 'HEISEN_SERVER=%s\nHEISEN_TOKEN=%s\n' "$server" "$(token worker)" >>/etc/heisen/worker.env
unit heisen-worker 2>/tmp/worker.log &
worker=$!

as_ci ingest --commit "$(git -C /tmp/shop rev-parse HEAD)" --branch main /given/job.log >&2
await has_culprit
echo "hunts: $(as_ci hunts --json)"
as_ci doctor >&2
runuser -u heisen-worker -- test -r /var/lib/heisen/heisen.db || echo "database: private"

echo '    nightly: {runs: 1, scenarios: plain}' >>/etc/heisen/heisen.yaml
MAINPID=$daemon sh -c "$(sed -n 's/^ExecReload=//p' /lib/systemd/system/heisen.service)"
await grep -q reloaded /tmp/daemon.log
echo "night: $(unit heisen-nightly@ default)"

kill "$worker" && wait "$worker"
kill "$daemon" && wait "$daemon"
echo "purge: $(dpkg --purge heisen heisen-worker 2>&1 | grep "database is")"
echo "left: $(find /etc/heisen /var/cache/heisen* /var/lib/heisen/heisen.db -prune 2>/dev/null)"
