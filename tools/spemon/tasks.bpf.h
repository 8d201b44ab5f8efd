/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Follows every task's name, and whether the user asked about it. Records
 * arrive late, so a task is remembered for a while after its exit.
 */
#ifndef TASKS_BPF_H
#define TASKS_BPF_H

#include <stdbool.h>
#include <linux/bpf.h>
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "top_cell.h"

#define PF_EXITING 0x4
#define MAX_GENERATIONS 64

/* The few kernel fields that we use; libbpf finds their offsets. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct upid {
	int nr;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct task_struct {
	unsigned int flags;
	int pid;
	int tgid;
	struct task_struct *real_parent;
	struct pid *thread_pid;
	__u64 start_time;
	char comm[COMM_SIZE];
};

struct bpf_iter__task {
	struct task_struct *task;
};
#pragma clang attribute pop

struct task_info {
	struct task_name name;
	__u64 selected;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 1 << 17);
	__type(key, __s32);
	__type(value, struct task_info);
} live_tasks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1 << 15);
	__type(key, __s32);
	__type(value, struct task_info);
} gone_tasks SEC(".maps");

/* The process asked about: in spemon's namespace, and in the initial one. */
__s32 target_pid;
__s32 target_tgid;
__u64 nr_untracked_tasks;

/* The task that had this id at that time, or NULL. */
static __always_inline struct task_info *find_task(__s32 tid, __u64 time_ns)
{
	struct task_info *info = bpf_map_lookup_elem(&live_tasks, &tid);

	if (info && info->name.start_ns <= time_ns)
		return info;
	info = bpf_map_lookup_elem(&gone_tasks, &tid);
	return info && info->name.start_ns <= time_ns ? info : NULL;
}

static __always_inline void add_task(struct task_struct *task, bool selected)
{
	struct task_info info = {
		.name.start_ns = task->start_time,
		.name.named_ns = bpf_ktime_get_ns(),
		.selected = selected,
	};
	__s32 tid = task->pid;

	bpf_core_read_str(info.name.comm, COMM_SIZE, &task->comm);
	if (bpf_map_update_elem(&live_tasks, &tid, &info, BPF_ANY))
		__sync_fetch_and_add(&nr_untracked_tasks, 1);
}

static __always_inline void retire_task(__s32 tid)
{
	struct task_info *info = bpf_map_lookup_elem(&live_tasks, &tid);

	if (info) {
		if (bpf_map_update_elem(&gone_tasks, &tid, info, BPF_ANY))
			__sync_fetch_and_add(&nr_untracked_tasks, 1);
		bpf_map_delete_elem(&live_tasks, &tid);
	}
}

static __always_inline bool descends_from_target(struct task_struct *task)
{
	for (int i = 0; target_tgid && i < MAX_GENERATIONS; i++) {
		int tgid = BPF_CORE_READ(task, tgid);

		if (!tgid || tgid == target_tgid)
			return tgid;
		task = BPF_CORE_READ(task, real_parent);
	}
	return false;
}

/* By @heir_of's entry if there is one, since an orphan has lost its ancestry. */
static __always_inline bool is_selected(struct task_struct *task, __s32 heir_of)
{
	struct task_info *info = bpf_map_lookup_elem(&live_tasks, &heir_of);

	return info ? info->selected : descends_from_target(task);
}

/* The iterator visits only the tasks of its reader's namespace. */
SEC("iter/task")
int find_target(struct bpf_iter__task *context)
{
	struct task_struct *reader = bpf_get_current_task_btf();
	struct task_struct *task = context->task;
	int nr = 0;

	if (!task)
		return 0;
	bpf_probe_read_kernel(&nr, sizeof(nr),
			      (void *)BPF_CORE_READ(task, thread_pid) +
				      bpf_core_field_offset(struct pid, numbers) +
				      (__u64)BPF_CORE_READ(reader, thread_pid, level) *
					      bpf_core_type_size(struct upid));
	if (nr == target_pid)
		target_tgid = task->tgid;
	return 0;
}

SEC("iter/task")
int scan_tasks(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;

	if (task && !(task->flags & PF_EXITING))
		add_task(task, is_selected(task, task->pid));
	return 0;
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
	add_task(child, is_selected(child, parent->pid));
	return 0;
}

/* A thread that calls exec takes over its process's id. */
SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task, int old_tid)
{
	if (task->pid != old_tid) {
		add_task(task, is_selected(task, old_tid));
		retire_task(old_tid);
	}
	return 0;
}

SEC("tp_btf/task_rename")
int BPF_PROG(on_rename, struct task_struct *task, const char *comm)
{
	__s32 tid = task->pid;
	struct task_info *info = bpf_map_lookup_elem(&live_tasks, &tid);
	char name[COMM_SIZE] = {};

	if (info) {
		bpf_probe_read_kernel_str(name, sizeof(name), comm);
		__builtin_memcpy(info->name.comm, name, sizeof(name));
		info->name.named_ns = bpf_ktime_get_ns();
	}
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct *task)
{
	retire_task(task->pid);
	return 0;
}

#endif /* TASKS_BPF_H */
