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

    // For `look_up` to call. Of two proxies that both moved, the one with the lower number adds
    // them.
    void add(int asking, int other) {
        if (other > asking || states_[other] == State::still) {
            pairs_.emplace_back(asking, other);
        }
    }

    // `look_up` is called with each proxy that has moved.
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
