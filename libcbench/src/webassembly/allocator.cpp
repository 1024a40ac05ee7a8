// malloc and free for the JavaScript form. Each growth of a WebAssembly memory can make the engine
// collect all of a game's garbage, so this grows it by half at a time, and not by a page.
//
// A block's size is a power of two, and is stored before it. Each size has a list of free blocks.
#include "../base/numbers.hpp"

namespace {

constexpr uint64_t PAGE = 65536;
constexpr uint64_t HEADER = 16;
constexpr int SIZE_CLASSES = 32;

struct Block {
    Block *next_free;
    int size_class;
};

Block *free_blocks[SIZE_CLASSES];
uint64_t first_unused = 0;

// Return false if the memory cannot reach that size.
bool grow_to(uint64_t bytes) {
    const uint64_t pages = __builtin_wasm_memory_size(0);
    const uint64_t needed = (bytes + PAGE - 1) / PAGE;
    const auto grow_by = [](uint64_t count) {
        return __builtin_wasm_memory_grow(0, size_t(count)) != SIZE_MAX;
    };
    return needed <= pages || grow_by(cbench::greater(needed - pages, pages / 2)) ||
           grow_by(needed - pages);
}

} // namespace

extern "C" void *malloc(size_t size) {
    const int size_class = cbench::bits_for(int64_t(size + HEADER));
    if (size_class >= SIZE_CLASSES) {
        return nullptr;
    }
    Block *block = free_blocks[size_class];
    if (block != nullptr) {
        free_blocks[size_class] = block->next_free;
    } else {
        const uint64_t start =
            first_unused != 0 ? first_unused : __builtin_wasm_memory_size(0) * PAGE;
        if (!grow_to(start + (uint64_t{1} << size_class))) {
            return nullptr;
        }
        first_unused = start + (uint64_t{1} << size_class);
        block = reinterpret_cast<Block *>(uintptr_t(start));
        block->size_class = size_class;
    }
    return reinterpret_cast<char *>(block) + HEADER;
}

extern "C" void free(void *memory) {
    if (memory != nullptr) {
        auto *block = reinterpret_cast<Block *>(static_cast<char *>(memory) - HEADER);
        block->next_free = free_blocks[block->size_class];
        free_blocks[block->size_class] = block;
    }
}
