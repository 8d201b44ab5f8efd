# SPDX-License-Identifier: GPL-2.0
# "make help" lists the targets.

MAKEFLAGS += --no-print-directory
KDIR ?= /lib/modules/$(shell uname -r)/build
FUZZ_SECONDS ?= 600

on_arm64 := $(filter aarch64,$(shell uname -m))
has_headers := $(wildcard $(KDIR)/Makefile)
modules_tree := $(CURDIR)/build/modules
kbuild = $(MAKE) -C $(KDIR) M=$(modules_tree)

.PHONY: all programs modules modules_install demo test test-full lint format bench fuzz clean help

all: programs $(if $(and $(on_arm64),$(has_headers)),modules) ## spemon and the samples; on arm64 the modules too
ifneq ($(on_arm64),)
	$(if $(has_headers),,@echo "The modules were left out: there are no kernel headers in $(KDIR).")
endif

programs:
	@tools/lab/host-packages build
	@$(MAKE) -f tools/programs.mk

# Kbuild writes beside the sources, so it gets a tree of links to them.
modules: ## the modules, for the kernel whose headers are in KDIR
	$(if $(has_headers),,$(error No kernel headers in $(KDIR); install them, or set KDIR))
	@mkdir -p $(modules_tree)
	@cp -rsf $(addprefix $(CURDIR)/,Kbuild drivers include) $(modules_tree)
	$(kbuild) modules

modules_install: ## install them; nothing loads them at boot
	$(kbuild) modules_install
	$(if $(INSTALL_MOD_PATH),,depmod -a)

demo: ## find a badly placed thread, in an emulated two-node server
	@tools/lab/run -- /src/tools/lab/guest/demo

test: ## the unit tests, and the guest tests on Linux 6.12
	@tools/testing/run quick

test-full: test ## those, then every other kernel and machine
	@tools/testing/run --add slow

lint: ## checkpatch, clang-format, shellcheck, sparse and clang-tidy
	@tools/testing/lint

format: ## let clang-format rewrite the C files
	@tools/testing/lint --format

bench: ## our decoder's speed beside perf's
	@tools/lab/setup linux-source
	@tools/lab/build 6.12 host-programs GOALS=build/lab/host/testing/decoder_bench
	@tools/lab/enter build/lab/host/testing/decoder_bench

fuzz: ## fuzz the decoder for FUZZ_SECONDS (600)
	@tools/lab/setup test-tools
	@tools/lab/build 6.12 host-programs GOALS=host-tests
	@tools/lab/enter tools/testing/fuzz/run -max_total_time=$(FUZZ_SECONDS)

clean: ## remove build/; the lab's cache stays
	rm -rf build

help: ## this list
	@awk -F ':.*## ' '/^[a-z_-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' Makefile
