/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPE_CROSS_NODE_H
#define SPE_CROSS_NODE_H

#define MAX_THREADS 16384

/* Estimated accesses of one thread. */
struct accesses {
	__u64 local;
	__u64 remote;
};

#endif /* SPE_CROSS_NODE_H */
