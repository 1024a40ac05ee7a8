// Sharing a loop among the caller's threads.
#pragma once

#include "pair_list.hpp"

namespace cbench {

// The items from `first` up to `stop`.
struct Range {
    int32_t first = 0;
    int32_t stop = 0;

    [[nodiscard]] int32_t count() const { return stop - first; }
};

class Threads {
  public:
    explicit Threads(const cb_options &options) : options_(options) {}

    // Call work(range, k) for the k-th share of the items. `cost` is about the nanoseconds that an
    // item takes. Shares begin at whole vectors.
    template <class Work> void share(int32_t count, double cost, const Work &work) const {
        const int shares = shares_for(count, cost);
        if (shares == 1) {
            work(Range{0, count}, 0);
            return;
        }
        struct Job {
            const Work &work;
            int32_t count;
            int32_t length;
        };
        Job job{work, count, (count / shares / MOST_LANES + 1) * MOST_LANES};
        const auto task = [](void *own, int k) {
            const Job &job = *static_cast<Job *>(own);
            const int32_t first = k * job.length;
            if (first < job.count) {
                job.work(Range{first, lesser(first + job.length, job.count)}, k);
            }
        };
        options_.run_tasks(options_.run_tasks_user, task, &job, shares);
    }

    // Call search(range, list) in the same way, and gather what all find in `found`.
    template <class Search>
    void search(int32_t count, double cost, PairList &found, const Search &search) {
        const int shares = shares_for(count, cost);
        const int64_t found_before = found.count();
        const int64_t tests_before = found.tests;
        if (found.failed()) {
            return;
        }
        for (int k = 1; k < shares; k++) {
            lists_[k].list.begin(options_.allocator, CB_MAX_PAIRS / shares);
        }
        share(count, cost, [&](Range range, int k) { search(range, k ? lists_[k].list : found); });
        for (int k = 1; k < shares && !found.failed(); k++) {
            if (lists_[k].list.failed()) {
                // One share may hold more than its part of the limit, while all together do not.
                found.cut_to(found_before);
                found.tests = tests_before;
                search(Range{0, count}, found);
                return;
            }
            found.append(lists_[k].list);
            found.tests += lists_[k].list.tests;
        }
    }

  private:
    // A share must take this many nanoseconds, or waking a thread costs more than it saves.
    static constexpr double LEAST_SHARE = 150000;

    struct alignas(64) OwnCacheLine {
        PairList list;
    };

    [[nodiscard]] int shares_for(int32_t count, double cost) const {
        if (options_.threads <= 1) {
            return 1;
        }
        return int(clamped(count * cost / LEAST_SHARE, 1.0, double(options_.threads)));
    }

    const cb_options &options_;
    OwnCacheLine lists_[CB_MAX_THREADS];
};

} // namespace cbench
