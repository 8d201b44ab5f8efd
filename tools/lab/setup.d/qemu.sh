# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# QEMU, from Debian's source package, with the SPE model.

QEMU_OPTIONS=(
	--target-list=aarch64-softmmu --without-default-features --without-default-devices
	--with-devices-aarch64=lab --enable-tcg --enable-fdt=system --enable-virtfs
	--enable-attr --disable-download --disable-install-blobs --disable-debug-info
	--disable-qom-cast-debug --disable-werror
)
QEMU_DEVICES=(ARM_VIRT VIRTIO_PCI VIRTIO_9P VIRTIO_SERIAL VIRTIO_RNG)

# A change to the hooks needs a new tree; one to the model rebuilds in place.
QEMU_TREE=qemu-tree-$({ echo "${QEMU_OPTIONS[@]}" "${QEMU_DEVICES[@]}" &&
	cat "$LAB/model/hooks.patch"; } | digest)
QEMU=qemu-$({ echo "$QEMU_TREE" && cat "$LAB"/model/*; } | digest)

fetch_qemu() {
	local tree=$CACHE/$QEMU_TREE

	rm -rf "$tree"
	in_root tools/lab/fetch "$SUITE" native source "/cache/$QEMU_TREE" qemu
	in_root patch -d "/cache/$QEMU_TREE" -p1 <"$LAB/model/hooks.patch"
	printf 'CONFIG_%s=y\n' "${QEMU_DEVICES[@]}" >"$tree/configs/devices/aarch64-softmmu/lab.mak"
}

build_qemu() {
	local tree=$CACHE/$QEMU_TREE

	mkdir -p "$tree/target/arm/spe"
	cp "$LAB"/model/* "$tree/target/arm/spe"
	[ -e "$tree/build/build.ninja" ] ||
		in_root env -C "/cache/$QEMU_TREE" ./configure "${QEMU_OPTIONS[@]}"
	in_root ninja -C "/cache/$QEMU_TREE/build" qemu-system-aarch64
	cp "$tree/build/qemu-system-aarch64" "$CACHE/$QEMU.new"
	mv "$CACHE/$QEMU.new" "$CACHE/$QEMU"
}

plan_qemu() {
	[ ! -e "$CACHE/$QEMU" ] || return 0
	plan "$CACHE/$QEMU_TREE/.fetched" "QEMU's source" 15 fetch_qemu
	plan "$CACHE/$QEMU" "QEMU with the SPE model, compiled" 200 build_qemu
}
