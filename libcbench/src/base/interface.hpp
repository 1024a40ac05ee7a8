// Error messages and argument checks that index.cpp and contacts.cpp share.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "buffer.hpp"

namespace cbench {

// This holds the message of the latest error. Each method that sets it returns the error's code.
class Message {
  public:
    int fail(int status, const char *text) {
        snprintf(text_, sizeof text_, "%s", text);
        return status;
    }

    // `text` is a format string with one %lld.
    int fail(int status, const char *text, int64_t number) {
        snprintf(text_, sizeof text_, text, static_cast<long long>(number));
        return status;
    }

    int out_of_memory() {
        return fail(CB_NO_MEMORY, "there is not enough memory. Use fewer objects, or free some.");
    }

    int null_argument(const char *name) {
        snprintf(text_, sizeof text_, "%s is NULL. Give it a place in memory.", name);
        return CB_BAD_ARGUMENT;
    }

    // Return CB_OK if n is a valid count of boxes or of questions.
    int check_count(int32_t n) {
        if (n < 0) {
            return fail(CB_BAD_ARGUMENT, "n is %lld. Give a count from 0 up.", n);
        }
        if (n > CB_MAX_BOXES) {
            return fail(CB_TOO_MANY, "%lld is past the limit of 20,000,000 in a call. Use fewer.",
                        n);
        }
        return CB_OK;
    }

    [[nodiscard]] const char *text() const { return text_; }

  private:
    char text_[200] = "";
};

// Fill in malloc and free if no allocator is given. Return false if only one function is given.
inline bool apply_default_allocator(cb_allocator &allocator) {
    if (allocator.allocate == nullptr && allocator.release == nullptr) {
        allocator.allocate = [](void * /*user*/, size_t size) { return malloc(size); };
        allocator.release = [](void * /*user*/, void *memory, size_t /*size*/) { free(memory); };
    }
    return allocator.allocate != nullptr && allocator.release != nullptr;
}

} // namespace cbench
