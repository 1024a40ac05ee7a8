// Parallel loops that run on the caller's threads.
#pragma once

#include "pair_list.hpp"

namespace cbench {

// A range includes `first` and excludes `stop`.
struct Range {
    int32_t first = 0;
    int32_t stop = 0;

    [[nodiscard]] int32_t count() const { return stop - first; }
};

class Threads {
  public:
    explicit Threads(const cb_options &options) : options_(options) {}

    // Split the items into ranges, and call work(range, k) for the k-th. `cost` estimates the
    // nanoseconds that one item takes. Each range begins at a multiple of the vector width.
    template <class Work> void parallel_for(int32_t count, double cost, const Work &work) const {
        split_among(task_count(count, cost), count, work);
    }

    // This is `parallel_for` with a given number of tasks. The last ranges may be empty.
    template <class Work> void split_among(int tasks, int32_t count, const Work &work) const {
        struct Job {
            const Work &work;
            int32_t count;
            int32_t length;
        };
        Job job{work, count, (count / tasks / MAX_LANES + 1) * MAX_LANES};
        const cb_task task = [](void *context, int k) CB_NOINLINE_LAMBDA {
            const Job &job = *static_cast<Job *>(context);
            const int32_t first = lesser(k * job.length, job.count);
            job.work(Range{first, lesser(first + job.length, job.count)}, k);
        };
        if (tasks == 1) {
            task(&job, 0);
        } else {
            options_.run_tasks(options_.run_tasks_user, task, &job, tasks);
        }
    }

    [[nodiscard]] int task_count(int32_t count, double cost) const {
        if (options_.threads <= 1) {
            return 1;
        }
        return int(clamped(count * cost / MIN_TASK_NANOSECONDS, 1.0, double(options_.threads)));
    }

    // Return whether test(range) holds for every range.
    template <class Test>
    [[nodiscard]] bool all_of(int32_t count, double cost, const Test &test) const {
        bool has_failed[CB_MAX_THREADS] = {};
        parallel_for(count, cost, [&](Range range, int k) { has_failed[k] = !test(range); });
        return memchr(has_failed, 1, sizeof has_failed) == nullptr;
    }

    // Split the items as `parallel_for` does, call search(range, list) for each range, and gather
    // the lists in `found`.
    template <class Search>
    void search(int32_t count, double cost, PairList &found, const Search &search) {
        const int tasks = task_count(count, cost);
        const int64_t found_before = found.count();
        const int64_t tests_before = found.tests;
        if (found.failed()) {
            return;
        }
        for (int k = 1; k < tasks; k++) {
            lists_[k].list.begin(options_.allocator, CB_MAX_PAIRS / tasks);
        }
        parallel_for(count, cost,
                     [&](Range range, int k) { search(range, k ? lists_[k].list : found); });
        for (int k = 1; k < tasks && !found.failed(); k++) {
            if (lists_[k].list.failed()) {
                // One task may exceed its share of the limit while the total does not, so search
                // again in one thread.
                found.truncate(found_before);
                found.tests = tests_before;
                search(Range{0, count}, found);
                return;
            }
            found.append(lists_[k].list);
            found.tests += lists_[k].list.tests;
        }
    }

  private:
    // For a shorter task, waking a thread costs more than it saves.
    static constexpr double MIN_TASK_NANOSECONDS = 150000;

    struct alignas(64) AlignedList {
        PairList list;
    };

    const cb_options &options_;
    AlignedList lists_[CB_MAX_THREADS];
};

} // namespace cbench
