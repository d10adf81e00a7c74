// SPDX-License-Identifier: GPL-2.0-only
/*
 * A stand-in for null_blk on kernels from before it (3.13): one disk, nullb0,
 * that keeps no data and takes a fixed time for each request. It takes the
 * parameters that the scenarios give, and ignores the others.
 */
#include <linux/blkdev.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/slab.h>

#define GIB_SECTORS (1 << 21)

static unsigned long completion_nsec;
module_param(completion_nsec, ulong, 0444);
static int hw_queue_depth = 64;
module_param(hw_queue_depth, int, 0444);
static int ignored;
module_param_named(gb, ignored, int, 0);
module_param_named(irqmode, ignored, int, 0);
module_param_named(nr_devices, ignored, int, 0);
module_param_named(queue_mode, ignored, int, 0);

struct slot {
	struct hrtimer timer;
	struct request *request;
};

static const struct block_device_operations operations = {
	.owner = THIS_MODULE,
};

static DEFINE_SPINLOCK(lock);
static struct gendisk *disk;
static struct slot *slots;
static int major;

/* As SCSI does, it looks at a request before it knows that it has room. */
static void take_requests(struct request_queue *queue)
{
	struct slot *slot = slots;
	struct request *request;

	while ((request = blk_peek_request(queue))) {
		while (slot < slots + hw_queue_depth && slot->request)
			slot++;
		if (slot == slots + hw_queue_depth)
			return;
		blk_start_request(request);
		slot->request = request;
		hrtimer_start(&slot->timer, ns_to_ktime(completion_nsec),
			      HRTIMER_MODE_REL);
	}
}

static enum hrtimer_restart finish(struct hrtimer *timer)
{
	struct slot *slot = container_of(timer, struct slot, timer);

	spin_lock(&lock);
	__blk_end_request_all(slot->request, 0);
	slot->request = NULL;
	take_requests(disk->queue);
	spin_unlock(&lock);
	return HRTIMER_NORESTART;
}

static void remove_disk(void)
{
	int i;

	if (disk && disk->queue) {
		del_gendisk(disk);
		blk_cleanup_queue(disk->queue);
		for (i = 0; i < hw_queue_depth; i++)
			hrtimer_cancel(&slots[i].timer);
	}
	put_disk(disk);
	kfree(slots);
	unregister_blkdev(major, "nullb");
}

static int __init make_disk(void)
{
	int i;

	major = register_blkdev(0, "nullb");
	if (major < 0)
		return major;
	slots = kcalloc(hw_queue_depth, sizeof(*slots), GFP_KERNEL);
	disk = slots ? alloc_disk(1) : NULL;
	if (disk)
		disk->queue = blk_init_queue(take_requests, &lock);
	if (!disk || !disk->queue) {
		remove_disk();
		return -ENOMEM;
	}
	for (i = 0; i < hw_queue_depth; i++) {
		hrtimer_init(&slots[i].timer, CLOCK_MONOTONIC,
			     HRTIMER_MODE_REL);
		slots[i].timer.function = finish;
	}
	disk->major = major;
	disk->fops = &operations;
	strcpy(disk->disk_name, "nullb0");
	set_capacity(disk, GIB_SECTORS);
	add_disk(disk);
	return 0;
}

module_init(make_disk);
module_exit(remove_disk);
MODULE_LICENSE("GPL v2");
