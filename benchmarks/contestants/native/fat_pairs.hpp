// The pairs of fat boxes that Box2D keeps between steps, by the numbers of their proxies.
#pragma once
#include "contestant.hpp"

class FatPairs {
  public:
    // Note that a proxy is new, or has left its fat box.
    void note_moved(int proxy) {
        if (state_of(proxy) != State::moved) {
            moved_.push_back(proxy);
        }
        Contestant::put(states_, proxy, State::moved);
    }

    void note_removed(int proxy) { Contestant::put(states_, proxy, State::removed); }

    // `look_up` calls this for each overlap. If both proxies moved, only the query of the lower one
    // adds the pair.
    void add(int query_proxy, int other) {
        if (other > query_proxy || states_[other] == State::still) {
            pairs_.emplace_back(query_proxy, other);
        }
    }

    // Drops the stale pairs, calls `look_up` for each proxy that moved, and returns all the pairs.
    template <class LookUp> const std::vector<std::pair<int, int>> &refreshed(LookUp look_up) {
        std::erase_if(pairs_, [&](auto pair) {
            return states_[pair.first] != State::still || states_[pair.second] != State::still;
        });
        for (const int proxy : moved_) {
            if (states_[proxy] == State::moved) {
                look_up(proxy);
                states_[proxy] = State::looked_up;
            }
        }
        for (const int proxy : moved_) {
            if (states_[proxy] == State::looked_up) {
                states_[proxy] = State::still;
            }
        }
        moved_.clear();
        return pairs_;
    }

  private:
    enum class State : char { removed, still, moved, looked_up };

    [[nodiscard]] State state_of(int proxy) const {
        return size_t(proxy) < states_.size() ? states_[proxy] : State::removed;
    }

    std::vector<std::pair<int, int>> pairs_;
    std::vector<State> states_;
    std::vector<int> moved_;
};
