// A counting sort of entries by their buckets.
//
// With several threads, each owns a range of the buckets. It reads all the entries, and picks out
// its own a vector at a time. So no two threads write to the same memory, and the result is the
// same for any number of them.
#pragma once

#include "../simd/boxes.hpp"

namespace cbench::CB_TARGET {

// Both arrays have a vector of padding.
struct BucketedEntries {
    const int32_t *buckets;
    const int32_t *entries;
    int32_t count;
};

class BucketSort {
  public:
    BucketSort(const BucketedEntries *lists, int list_count, int32_t bucket_count)
        : lists_(lists), list_count_(list_count), bucket_count_(bucket_count) {}

    // Write the entries in order, and to `starts` the first place of each bucket, and then the
    // total.
    void sort(const Threads &threads, int32_t *sorted, int32_t *starts) const {
        const int tasks = lesser(threads.task_count(lists_[0].count, 2), MAX_TASKS);
        // While entries are placed, next[b] moves from the start of bucket b to its end.
        int32_t *next = starts + 1;
        int32_t firsts[MAX_TASKS];
        starts[0] = 0;
        threads.split_among(tasks, bucket_count_, [&](Range own, int task) {
            memset(next + own.first, 0, size_t(own.count()) * sizeof(int32_t));
            firsts[task] = visit_own(own, [next](const BucketedEntries list) {
                CB_UNROLLED
                for (int32_t k = 0; k < list.count; k++) {
                    next[list.buckets[k]]++;
                }
            });
        });
        counts_to_starts(firsts, tasks);
        threads.split_among(tasks, bucket_count_, [&](Range own, int task) {
            counts_to_starts(next + own.first, own.count(), firsts[task]);
            visit_own(own, [next, sorted](const BucketedEntries list) {
                CB_UNROLLED
                for (int32_t k = 0; k < list.count; k++) {
                    sorted[next[list.buckets[k]]++] = list.entries[k];
                }
            });
        });
    }

  private:
    // With more, reading all the entries would be most of each task's work.
    static constexpr int MAX_TASKS = 8;
    static constexpr int32_t BLOCK = 128;
    // Half of the entries are in another core's cache, so they are prefetched this far ahead.
    static constexpr int32_t PREFETCH_DISTANCE = 512;

    // Call visit(list) with the entries whose buckets are in a range, and return their count.
    template <class Visit> int32_t visit_own(Range own, const Visit &visit) const {
        int32_t buckets[BLOCK + LANES];
        int32_t entries[BLOCK + LANES];
        const bool owns_all = own.count() == bucket_count_;
        int32_t total = 0;
        for (int k = 0; k < list_count_; k++) {
            for (int32_t first = 0; first < lists_[k].count; first += BLOCK) {
                BucketedEntries block{lists_[k].buckets + first, lists_[k].entries + first,
                                      lesser(BLOCK, lists_[k].count - first)};
                if (!owns_all) {
                    block = {buckets, entries, pick(block, own, buckets, entries)};
                }
                visit(block);
                total += block.count;
            }
        }
        return total;
    }

    CB_NOINLINE static int32_t pick(const BucketedEntries all, Range own, int32_t *buckets,
                                    int32_t *entries) {
        int32_t count = 0;
        for (int32_t at = 0; at < all.count; at += LANES) {
            prefetch(all.buckets + at + PREFETCH_DISTANCE);
            prefetch(all.entries + at + PREFETCH_DISTANCE);
            const Ints batch = load(all.buckets + at);
            const Bits lanes = first_lanes(all.count - at) & less(batch, splat(own.stop)) &
                               ~less(batch, splat(own.first));
            compress_store(buckets + count, lanes, batch);
            compress_store(entries + count, lanes, load(all.entries + at));
            count += count_bits(lanes);
        }
        return count;
    }

    const BucketedEntries *lists_;
    int list_count_;
    int32_t bucket_count_;
};

} // namespace cbench::CB_TARGET
