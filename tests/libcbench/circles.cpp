// Plays seeded crowds of circles, which drift, jump and grow, and compares their pairs with brute
// force. Its arguments are the first seed and a count.
#include "brute.hpp"
#include "checks.hpp"

namespace {

class Fluid {
  public:
    explicit Fluid(uint64_t seed) : random_(seed) {
        const double neighbours = random_.one_of({1.0, 12.0, 50.0, 50.0, 400.0});
        const double side = unit_ * std::pow(n_ * (dims_ + 1) / neighbours, 1.0 / dims_);
        const double origin = unit_ * random_.one_of({0.0, -20.0, 1e6});
        world_.assign(size_t{2} * dims_, origin);
        for (int axis = 0; axis < dims_; axis++) {
            world_[dims_ + axis] += rounded(side * random_.one_of({1.0, 1.0, 0.3, 2.0})) + unit_;
        }
        const double variety = random_.one_of({0.0, 0.0, 0.4, 1.0});
        for (int32_t row = 0; row < n_; row++) {
            for (int axis = 0; axis < dims_; axis++) {
                centres_.push_back(origin + rounded(length(axis) * random_.share()));
            }
            radii_.push_back(rounded(unit_ * (1 - variety * random_.share())) / 2);
        }
    }

    void play() {
        std::vector<cb_index *> indexes;
        Memory memory;
        cb_options options{};
        options.allocator = memory.allocator();
        for (const int simd : instruction_sets()) {
            options.simd = simd;
            indexes.push_back(cb_create_with(dims_, &options, nullptr));
        }
        for (int frame = 0; frame < 12; frame++) {
            const Pairs right = true_pairs();
            for (cb_index *index : indexes) {
                const int32_t *rows = nullptr;
                int64_t count = 0;
                CHECK(cb_set_world(index, world_.data(), wrap_) == CB_OK);
                CHECK(cb_update_circles(index, centres_.data(), radii_.data(), n_, nullptr,
                                        nullptr) == CB_OK);
                CHECK(cb_circle_pairs(index, &rows, &count) == CB_OK);
                CHECK(sorted_pairs(rows, count) == right);
                CHECK(cb_validate(index) == CB_OK);
            }
            change();
        }
        for (cb_index *index : indexes) {
            cb_destroy(index);
        }
        CHECK(memory.held == 0);
    }

  private:
    [[nodiscard]] double length(int axis) const { return world_[dims_ + axis] - world_[axis]; }
    [[nodiscard]] bool wraps(int axis) const { return (wrap_ >> axis & 1) != 0; }

    // On a lattice, many circles only just touch.
    [[nodiscard]] double rounded(double value) const {
        return is_on_lattice_ ? std::round(value / unit_ * 4) * unit_ / 4 : value;
    }

    // Each circle keeps its course, so that two of them close in at twice their speed.
    void change() {
        Random courses(1);
        const bool is_folded = random_.chance(0.5);
        for (size_t at = 0; at < centres_.size(); at++) {
            const int axis = int(at % dims_);
            centres_[at] += rounded(speed_ * unit_ * (courses.chance(0.5) ? 1 : -1));
            if (wraps(axis) && is_folded) {
                centres_[at] -=
                    std::floor((centres_[at] - world_[axis]) / length(axis)) * length(axis);
            }
        }
        const int row = random_.below(n_);
        switch (random_.below(16)) {
        case 0:
            centres_[size_t(row) * dims_] += 3 * unit_;
            break;
        case 1:
            radii_[row] += rounded(unit_ * random_.one_of({0.02, 0.3}));
            break;
        case 2:
            world_[dims_] += rounded(unit_ * 0.3);
            break;
        case 3:
            wrap_ ^= 1;
            break;
        default:
            break;
        }
    }

    [[nodiscard]] Pairs true_pairs() const {
        Pairs pairs;
        for (int64_t a = 0; a < n_; a++) {
            for (int64_t b = a + 1; b < n_; b++) {
                const double reach = (radii_[a] + radii_[b]) / unit_;
                double squared = 0;
                for (int axis = 0; axis < dims_ && squared <= reach * reach; axis++) {
                    double offset =
                        std::abs(centres_[b * dims_ + axis] - centres_[a * dims_ + axis]);
                    while (wraps(axis) && offset > length(axis) / 2) {
                        offset = std::abs(offset - length(axis));
                    }
                    squared += (offset / unit_) * (offset / unit_);
                }
                if (squared <= reach * reach) {
                    pairs.emplace_back(a, b);
                }
            }
        }
        return pairs;
    }

    Random random_;
    int dims_ = 2 + random_.below(2);
    int wrap_ = random_.chance(0.5) ? (1 << dims_) - 1 : random_.below(1 << dims_);
    int32_t n_ = random_.one_of({130, 300, 600});
    double unit_ = random_.one_of({1.0, 1.0, 0x1p-70, 0x1p60}); // It is the widest diameter.
    bool is_on_lattice_ = random_.chance(0.3);
    double speed_ = random_.one_of({0.0, 0.002, 0.008, 0.008, 0.3});
    std::vector<double> world_;
    std::vector<double> centres_;
    std::vector<double> radii_;
};

} // namespace

int main(int argc, char **argv) {
    return play_seeds(argc, argv, [](uint64_t seed) { Fluid(seed).play(); });
}
