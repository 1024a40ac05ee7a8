// What a game would keep in each object: its handle in a persistent tree, and its last position.
#pragma once
#include <unordered_map>

#include "protocol.hpp"

template <class Handle> struct Handles {
    struct Entry {
        Handle handle{};
        Object before;
        int row = 0, seen = 0;
        bool known = false, moved = false;
    };
    std::unordered_map<long long, Entry> by_id;
    std::vector<Entry *> by_row;
    std::vector<Handle> gone;
    int frame = 0;

    void receive(const Objects &objects, int) {
        by_row.clear();
        gone.clear();
        frame++;
        for (const Object &object : objects) {
            Entry &entry = by_id[object.id];
            entry.row = by_row.size();
            entry.seen = frame;
            by_row.push_back(&entry);
        }
        for (auto at = by_id.begin(); at != by_id.end();) {
            if (at->second.seen != frame) {
                gone.push_back(at->second.handle);
            }
            at = at->second.seen == frame ? std::next(at) : by_id.erase(at);
        }
    }
};
