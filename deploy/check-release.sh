#!/bin/bash
# Installs tenured outside the checkout in each way that it ships, and checks that it exports a JVM.
#
#   sudo deploy/check-release.sh WORK_DIR [deb] [image] [install]
#
# It needs debootstrap, buildah, curl, jq and a JDK, but no container engine or image registry.
# It installs only under WORK_DIR, where it keeps its Debian system for the next run.
set -euo pipefail

repository=$(realpath "$(dirname "$0")/..")
work=$(realpath -m "${1:?usage: $0 WORK_DIR [deb] [image] [install]}")
shift
export TENURED_WEB_LISTEN_ADDRESS=127.0.0.1:19074
mkdir -p "$work"

# Runs a command for at most 2 minutes, and at most until the enclosing check ends.
background() {
    timeout 120 "$@" &
    trap 'jobs -p | xargs -r kill; wait' EXIT
}

# Starts a JVM, and waits until the daemon has counted a pause of it.
exports_a_jvm() {
    local name=release-check-$BASHPID
    background env "TENURED_APPLICATION=$name" \
        java -Xmx64m "$repository/examples/Workload.java" 50 2 8
    for _ in {1..100}; do
        sleep 1
        curl -s --noproxy '*' "http://$TENURED_WEB_LISTEN_ADDRESS/metrics" >"$work/metrics" || continue
        grep "^tenured_gc_pause_seconds_count{.*\"$name\".* [1-9][0-9]*$" "$work/metrics" && return
    done
    echo "no pause of $name was exported" >&2
    return 1
}

debian() {
    [ ! -d "$work/debian" ] || return 0
    debootstrap --variant=minbase --include=gcc,libc6-dev,systemd bookworm "$work/partial" >/dev/null
    mv "$work/partial" "$work/debian"
}

check_deb() {
    debian
    local root=$work/deb capabilities=-all,+dac_read_search,+sys_ptrace package
    package=$(cd "$repository" && cargo xtask deb)
    rm -rf "$root"
    cp -a "$work/debian" "$root"
    cp "$package" "$root/tenured.deb"
    local inside=(unshare --mount --mount-proc=/proc "--root=$root")

    "${inside[@]}" dpkg --install /tenured.deb
    "${inside[@]}" systemd-analyze verify --man=no tenured.service
    [ "$("${inside[@]}" systemctl is-enabled tenured.service)" = enabled ]
    [ "$("${inside[@]}" stat -c '%U %a' /dev/shm/tenured)" = "tenured 1777" ]
    background "${inside[@]}" setpriv --reuid=tenured --regid=tenured --clear-groups \
        --{inh-caps,ambient-caps,bounding-set}=$capabilities \
        /usr/bin/tenured --config.file=/etc/tenured/tenured.toml
    exports_a_jvm
    "${inside[@]}" dpkg --purge tenured
    [ -z "$(find "$root/etc" "$root/usr" -name '*tenured*')" ]
}

check_image() {
    debian
    local buildah=(buildah --storage-driver=vfs "--root=$work/images" "--runroot=$work/run")
    export BUILDAH_ISOLATION=chroot BUILDAH_FORMAT=docker
    local container

    # Stand-ins for the two base images: Debian with this machine's Rust, and bare glibc.
    container=$("${buildah[@]}" from scratch)
    "${buildah[@]}" add --quiet "$container" "$work/debian" /
    "${buildah[@]}" config --env PATH=/rust/bin:/usr/bin --env CARGO_HOME=/cargo \
        --env CARGO_NET_OFFLINE=true "$container"
    "${buildah[@]}" commit --quiet --rm "$container" builder
    container=$("${buildah[@]}" from scratch)
    for library in $(chroot "$work/debian" ldd /usr/bin/apt | grep -Eo '/\S*/(ld-|libc\.|libm\.|libgcc_s)\S*'); do
        chroot "$work/debian" cat "$library" >"$work/library"
        "${buildah[@]}" add --quiet --chmod 755 "$container" "$work/library" "$library"
    done
    "${buildah[@]}" commit --quiet --rm "$container" glibc

    (cd "$repository" && cargo fetch --locked)
    "${buildah[@]}" bud --pull-never --tag tenured \
        --build-arg BUILD_IMAGE=localhost/builder --build-arg RUNTIME_IMAGE=localhost/glibc \
        --volume "$(rustc --print sysroot):/rust:ro" \
        --volume "${CARGO_HOME:-$HOME/.cargo}/registry:/cargo/registry" "$repository"
    "${buildah[@]}" images

    container=$("${buildah[@]}" from localhost/tenured)
    local run=("${buildah[@]}" run --env "TENURED_WEB_LISTEN_ADDRESS=$TENURED_WEB_LISTEN_ADDRESS")
    run+=(--cap-add CAP_DAC_READ_SEARCH --cap-add CAP_SYS_PTRACE)
    image_setting() { "${buildah[@]}" inspect --type image tenured | jq -r ".Docker.config.$1[]"; }
    mapfile -t entrypoint < <(image_setting Entrypoint)
    mapfile -t health < <(image_setting 'Healthcheck.Test[1:]')
    if "${run[@]}" "$container" -- "${health[@]}"; then
        echo "the health check passes with no daemon" >&2
        return 1
    fi
    mkdir -p "$work/area"
    # Not under /dev/shm, where buildah mounts a file system of its own over the volume.
    run+=(--volume "$work/area:/area" --env TENURED_AREA_DIR=/area)
    background "${run[@]}" "$container" -- "${entrypoint[@]}"
    exports_a_jvm
    "${run[@]}" "$container" -- "${health[@]}"
    [ "$(stat -c %a "$work/area")" = 1777 ]
}

check_install() {
    # The checkout's target directory only saves compiling the dependencies again.
    (cd "$work" && cargo install --locked --force --git "file://$repository" --root "$work/install" \
        --target-dir "$repository/target" tenured)
    background "$work/install/bin/tenured" "--area.dir=$work/area"
    exports_a_jvm
}

[ $# -gt 0 ] || set -- deb image install
for check; do
    ("check_$check")
    echo "$check: ok"
done
