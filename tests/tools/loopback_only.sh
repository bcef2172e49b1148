#!/bin/sh
# Run a command in a new network namespace whose only interface is loopback.
set -eu
[ $# -gt 0 ] || { echo "Usage: $0 COMMAND [ARG...]" >&2; exit 2; }
for tool in unshare ip; do
    PATH="$PATH:/usr/sbin:/sbin" command -v "$tool" >/dev/null ||
        { echo "$tool was not found. This needs Linux with util-linux and iproute2." >&2; exit 2; }
done

up='PATH="$PATH:/usr/sbin:/sbin" ip link set lo up'
if [ "$(id -u)" = 0 ]; then
    exec unshare --net sh -c "$up"' && exec "$@"' sh "$@"
fi
# Raising loopback takes root in the namespace; the inner unshare then gives the user their own id back.
exec unshare --net --map-root-user sh -c "$up"' && exec "$@"' sh \
    unshare --map-user="$(id -u)" --map-group="$(id -g)" "$@"
