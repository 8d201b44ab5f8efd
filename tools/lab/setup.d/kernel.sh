# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The guest's kernels. Each ends up as a folder with Image, release, build/
# (what modules compile against) and modules/.

KERNELS=(6.1 6.12 latest 16k rt)

kernel_folder() {
	echo "kernel-$1-$(digest <"$LAB/fetch-kernel")"
}

# plan_debian_kernel NAME SUITE FLAVOUR
plan_debian_kernel() {
	local folder
	folder=$(kernel_folder "$1")

	plan "$CACHE/$folder/.fetched" "Debian's $1 kernel and its headers" 20 \
		in_root tools/lab/fetch-kernel "$2" "$3" "/cache/$folder"
}

plan_kernel() {
	case $1 in
	6.1)
		plan_packages "the compiler of the 6.1 kernel" 15 gcc-12-aarch64-linux-gnu
		plan_debian_kernel "$1" bookworm arm64
		;;
	6.12) plan_debian_kernel "$1" trixie arm64 ;;
	16k) plan_debian_kernel "$1" trixie arm64-16k ;;
	rt) plan_debian_kernel "$1" trixie rt-arm64 ;;
	latest) plan_debian_kernel "$1" trixie-backports arm64 ;;
	*) die "no kernel named '$1'; choose from: ${KERNELS[*]}" ;;
	esac
}

LINUX_SOURCE=linux-source-6.12

plan_linux_source() {
	plan "$CACHE/$LINUX_SOURCE/.fetched" "Debian's kernel source" 15 \
		in_root tools/lab/fetch "$SUITE" native unpack "/cache/$LINUX_SOURCE" "$LINUX_SOURCE"
}
