// What the test programs share: a check that names its line, and an allocator that keeps count.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "cbench.h"

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)

inline void check(bool holds, const char *condition, const char *file, int line) {
    if (!holds) {
        printf("%s:%d: %s does not hold\n", file, line, condition);
        exit(1);
    }
}

inline std::vector<int> instruction_sets() {
    std::vector<int> found;
    for (int simd = CB_SIMD_SCALAR; simd <= CB_SIMD_AVX512; simd++) {
        if (cb_simd(simd) == simd) {
            found.push_back(simd);
        }
    }
    return found;
}

// A fuzzer's arguments are the first seed and a count.
inline int play_seeds(int argc, char **argv, void (*play)(uint64_t seed)) {
    CHECK(argc == 3);
    const uint64_t first = strtoull(argv[1], nullptr, 10);
    const uint64_t stop = first + strtoull(argv[2], nullptr, 10);
    for (uint64_t seed = first; seed < stop; seed++) {
        printf("seed %llu\n", static_cast<unsigned long long>(seed));
        fflush(stdout);
        play(seed);
    }
    printf("passed on %zu instruction sets\n", instruction_sets().size());
    return 0;
}

// Its memory is never aligned, and it refuses all requests after the first `allowed`.
struct Memory {
    int64_t requests = 0;
    int64_t allowed = INT64_MAX;
    size_t held = 0;

    cb_allocator allocator() {
        const auto allocate = [](void *user, size_t size) -> void * {
            Memory &memory = *static_cast<Memory *>(user);
            if (memory.requests++ >= memory.allowed) {
                return nullptr;
            }
            memory.held += size;
            char *block = static_cast<char *>(malloc(size + 1));
            return block + 1;
        };
        const auto release = [](void *user, void *block, size_t size) {
            static_cast<Memory *>(user)->held -= size;
            free(static_cast<char *>(block) - 1);
        };
        return {allocate, release, this};
    }
};
