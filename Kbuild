# SPDX-License-Identifier: GPL-2.0
# Builds both modules outside a kernel tree, unless that kernel has them already.
ifndef CONFIG_MEM_SAMPLING
export CONFIG_MEM_SAMPLING := m
export CONFIG_ARM_SPE_MEM_SAMPLING := m

subdir-ccflags-y := -I$(src)/include -I$(src)/include/uapi \
	-DCONFIG_MEM_SAMPLING_MODULE -DCONFIG_ARM_SPE_MEM_SAMPLING_MODULE

obj-m += drivers/mem_sampling/ drivers/arm/mm_monitor/
endif

obj-$(MM_SPE_TEST_MODULES) += tools/testing/modules/
