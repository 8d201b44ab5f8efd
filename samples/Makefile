# SPDX-License-Identifier: GPL-2.0
# Builds the libbpf samples against the installed headers. It needs clang,
# bpftool and libbpf.

PREFIX ?= /usr/local
BPFTOOL ?= $(shell PATH=$$PATH:/usr/sbin command -v bpftool)

all: spe_print spe_cross_node

%.bpf.o: %.bpf.c
	clang -target bpf -O2 -g -I$(PREFIX)/include -idirafter /usr/include/$(shell $(CC) -print-multiarch) \
		-c -o $@ $<

%.skel.h: %.bpf.o
	$(BPFTOOL) gen skeleton $< >$@

spe_print spe_cross_node: %: %.c %.skel.h
	$(CC) -O2 -D_GNU_SOURCE -I$(PREFIX)/include -o $@ $< -lbpf
