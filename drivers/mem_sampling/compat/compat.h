/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between the supported kernels.
 */
#ifndef MEM_SAMPLING_COMPAT_H
#define MEM_SAMPLING_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/mm.h>
#include <linux/platform_device.h>

#include "compat_probes.h"

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, unsigned long flags)
{
	vma->vm_flags |= flags;
}

static inline void vm_flags_clear(struct vm_area_struct *vma, unsigned long flags)
{
	vma->vm_flags &= ~flags;
}
#endif

#ifdef HAVE_VOID_REMOVE
#define COMPAT_DEFINE_REMOVE(...)
#define COMPAT_REMOVE(function) function
#else
#define COMPAT_DEFINE_REMOVE(function)                          \
	static int function##_int(struct platform_device *pdev) \
	{                                                       \
		function(pdev);                                 \
		return 0;                                       \
	}
#define COMPAT_REMOVE(function) function##_int
#endif

/* Returns the device's per-CPU interrupt, and in @cpus the CPUs that have it. */
static inline int compat_get_percpu_irq(struct platform_device *pdev, struct cpumask *cpus)
{
#ifdef HAVE_IRQ_AFFINITY
	const struct cpumask *affinity;
	int irq = platform_get_irq_affinity(pdev, 0, &affinity);

	if (irq < 0)
		return irq;
	cpumask_copy(cpus, affinity);
	return irq;
#else
	int irq = platform_get_irq(pdev, 0);

	if (irq < 0)
		return irq;
	return irq_get_percpu_devid_partition(irq, cpus) ?: irq;
#endif
}

/* @cpus must outlive the interrupt. */
static inline int compat_request_percpu_irq(unsigned int irq, irq_handler_t handler,
					    const char *name, const struct cpumask *cpus,
					    void __percpu *data)
{
#ifdef HAVE_IRQ_AFFINITY
	return request_percpu_irq_affinity(irq, handler, name, cpus, data);
#else
	return request_percpu_irq(irq, handler, name, data);
#endif
}

#endif /* MEM_SAMPLING_COMPAT_H */
