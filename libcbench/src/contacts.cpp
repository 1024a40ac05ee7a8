// Contacts that begin and end: this frame's pairs of ids against those of the frame before.
#include "base/interface.hpp"

namespace cbench {
namespace {

struct Contact {
    int64_t a, b;
};

// This holds one frame's pairs, and a hash table of their indices.
struct ContactSet {
    Buffer<Contact> pairs;
    Buffer<int32_t> table;
    int64_t count = 0;
    uint32_t table_mask = 0;
};

uint32_t hash_of(Contact pair) {
    const uint64_t both = uint64_t(pair.a) * 0x9E3779B97F4A7C15U + uint64_t(pair.b);
    return uint32_t((both ^ both >> 32) * 0xD6E8FEB86659FD93U >> 32);
}

// Return the table entry for a pair, or the empty entry where it would be inserted.
CB_INLINE int32_t &entry_of(const ContactSet &set, Contact pair, uint32_t hash) {
    for (;; hash++) {
        int32_t &entry = set.table[hash & set.table_mask];
        if (entry == NO_ROW || (set.pairs[entry].a == pair.a && set.pairs[entry].b == pair.b)) {
            return entry;
        }
    }
}

} // namespace
} // namespace cbench

struct cb_contacts : cbench::Allocated {
    cb_allocator allocator{};
    cbench::Message message;
    cbench::ContactSet sets[2];
    int latest = 0;
    cbench::Buffer<cbench::Contact> began;
    cbench::Buffer<cbench::Contact> ended;
    // This flags the old pairs that still touch. It has one extra item at its start, so that NO_ROW
    // is a valid index.
    cbench::Buffer<uint8_t> persists;
};

namespace cbench {
namespace {

int fill(cb_contacts &contacts, ContactSet &set, const int32_t *rows, int64_t count,
         const int64_t *ids, int32_t n) {
    const int64_t entries = int64_t{4} << bits_for(count);
    if (!set.pairs.reserve(contacts.allocator, count) ||
        !set.table.reserve(contacts.allocator, entries)) {
        return contacts.message.out_of_memory();
    }
    set.table.fill(entries, NO_ROW);
    set.count = count;
    set.table_mask = uint32_t(entries - 1);
    for (int64_t k = 0; k < count; k++) {
        const int32_t first = rows[2 * k];
        const int32_t second = rows[2 * k + 1];
        if (lesser(first, second) < 0 || greater(first, second) >= n) {
            return contacts.message.fail(CB_BAD_ARGUMENT,
                                         "pair %lld is not two of the n rows. Give "
                                         "the pairs and the ids of one frame.",
                                         k);
        }
        const int64_t a = ids != nullptr ? ids[first] : first;
        const int64_t b = ids != nullptr ? ids[second] : second;
        set.pairs[k] = {lesser(a, b), greater(a, b)};
    }
    for (int64_t k = 0; k < count; k++) {
        entry_of(set, set.pairs[k], hash_of(set.pairs[k])) = int32_t(k);
    }
    return CB_OK;
}

void compare(cb_contacts &contacts, const ContactSet &now, const ContactSet &before,
             cb_contact_step &step) {
    uint8_t *persists = contacts.persists.data() + 1;
    Contact *began = contacts.began.data();
    Contact *ended = contacts.ended.data();
    contacts.persists.fill(before.count + 1, 0);
    int64_t began_count = 0;
    for (int64_t k = 0; k < now.count; k++) {
        const Contact pair = now.pairs[k];
        const int32_t old_index = before.count > 0 ? entry_of(before, pair, hash_of(pair)) : NO_ROW;
        persists[old_index] = 1;
        began[began_count] = pair;
        began_count += int64_t(old_index == NO_ROW);
    }
    int64_t ended_count = 0;
    for (int64_t k = 0; k < before.count; k++) {
        ended[ended_count] = before.pairs[k];
        ended_count += 1 - persists[k];
    }
    step = {&now.pairs.data()->a, &began->a, &ended->a, now.count, began_count, ended_count};
}

} // namespace
} // namespace cbench

cb_contacts *cb_contacts_create(const cb_allocator *allocator) {
    cb_allocator resolved = allocator != nullptr ? *allocator : cb_allocator{};
    cb_contacts *contacts =
        cbench::apply_default_allocator(resolved) ? cbench::make<cb_contacts>(resolved) : nullptr;
    if (contacts != nullptr) {
        contacts->allocator = resolved;
    }
    return contacts;
}

void cb_contacts_destroy(cb_contacts *contacts) {
    if (contacts != nullptr) {
        cbench::dispose(contacts->allocator, contacts);
    }
}

const char *cb_contacts_error(const cb_contacts *contacts) {
    return contacts != nullptr ? contacts->message.text() : "the contacts are NULL.";
}

int cb_contacts_advance(cb_contacts *contacts, const int32_t *rows, int64_t count,
                        const int64_t *ids, int32_t n, cb_contact_step *step) {
    if (contacts == nullptr) {
        return CB_BAD_ARGUMENT;
    }
    if (count < 0 || count > CB_MAX_PAIRS) {
        return contacts->message.fail(count < 0 ? CB_BAD_ARGUMENT : CB_TOO_MANY,
                                      "count is %lld. Give from 0 to 50,000,000 pairs.", count);
    }
    if (step == nullptr || (rows == nullptr && count > 0)) {
        return contacts->message.null_argument("rows or step");
    }
    const cbench::ContactSet &before = contacts->sets[contacts->latest];
    cbench::ContactSet &now = contacts->sets[1 - contacts->latest];
    if (!contacts->began.reserve(contacts->allocator, count) ||
        !contacts->ended.reserve(contacts->allocator, before.count) ||
        !contacts->persists.reserve(contacts->allocator, before.count + 1)) {
        return contacts->message.out_of_memory();
    }
    if (const int status = cbench::fill(*contacts, now, rows, count, ids, n); status != CB_OK) {
        return status;
    }
    cbench::compare(*contacts, now, before, *step);
    contacts->latest = 1 - contacts->latest;
    return CB_OK;
}
