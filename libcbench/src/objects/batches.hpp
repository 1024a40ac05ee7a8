// The calls that ask many questions at once, for an index that has been changed since its update.
#pragma once

#include "search.hpp"

namespace cbench {

class BatchAnswers {
  public:
    BatchAnswers(cb_index &index, const Questions &questions)
        : index_(index), questions_(questions), dims_(index.dims) {}

    // Leave the answers, or an error, where the engine would. Hits go to `batch_hits`.
    void answer() {
        PairList &pairs = index_.batch_pairs;
        pairs.begin(index_.shared.options.allocator, CB_MAX_PAIRS);
        index_.batch_hits.clear();
        for (int32_t number = 0; number < questions_.n && !pairs.failed(); number++) {
            cb_filter filter{};
            filter.layers = questions_.layers_for(number, index_.shared.collisions);
            const int status = search_.begin(index_, &filter, true);
            if (status == CB_OK) {
                answer_one(number);
            }
            pairs.fail(search_.end() ? status : CB_NO_MEMORY);
            pairs.fail(index_.batch_hits.count() > CB_MAX_PAIRS ? CB_TOO_MANY : CB_OK);
        }
        PairList &found = index_.shared.found;
        found.begin(index_.shared.options.allocator, CB_MAX_PAIRS);
        found.fail(pairs.status());
        found.append(pairs);
    }

  private:
    void answer_one(int32_t number) {
        const double *coords =
            questions_.coords + int64_t{number} * dims_ * (questions_.are_probes() ? 2 : 1);
        Shape shape = questions_.are_probes() ? box_shape(coords, dims_)
                                              : point_shape(Vec3::of(coords, dims_), dims_);
        if (questions_.have_paths()) {
            const MovingBox mover(questions_, number, dims_);
            cast(
                {shape, Vec3::of(mover.half_move, dims_), questions_.kind != QuestionKind::BOXCAST},
                number);
        } else if (questions_.kind == QuestionKind::NEAREST) {
            const List<Neighbour> &found = search_.nearest(shape, questions_.k, INF);
            for (int32_t k = 0; k < questions_.k; k++) {
                const cb_neighbour none{INF, NO_ROW};
                write_closest(number, k, k < found.count() ? found[k].found : none);
            }
        } else {
            shape.radius = questions_.kind == QuestionKind::WITHIN ? questions_.extra[number] : 0;
            List<int32_t> &rows = search_.overlapping(shape);
            search_.sort_by_age(rows);
            if (int32_t *pairs = index_.batch_pairs.reserve_pairs(rows.count()); pairs != nullptr) {
                for (const int32_t row : rows) {
                    *pairs++ = number;
                    *pairs++ = row;
                }
                index_.batch_pairs.add(rows.count());
            }
        }
    }

    void write_closest(int32_t number, int32_t k, const cb_neighbour &closest) const {
        questions_.rows[int64_t{number} * questions_.k + k] = closest.row;
        questions_.keys[int64_t{number} * questions_.k + k] = closest.distance;
    }

    void cast(const Path &path, int32_t number) {
        List<cb_hit> &hits = index_.batch_hits;
        const int64_t first = hits.count();
        // Until they are sorted, the hits have ranks in `row`, and rows in `question`.
        for (const int32_t row : search_.near_path(path)) {
            const Object object = search_.object(row);
            if (const Impact hit = first_impact(index_.shared.world, path, object.shape);
                hit.is_hit()) {
                hits.push({row,
                           object.rank,
                           hit.time,
                           {int8_t(hit.normal[0]), int8_t(hit.normal[1]), int8_t(hit.normal[2])},
                           uint8_t(hit.sides)});
            }
        }
        sort_hits(hits.begin() + first, hits.count() - first, path.is_ray);
        for (int64_t k = first; k < hits.count(); k++) {
            hits[k].row = hits[k].question;
            hits[k].question = number;
        }
        if (questions_.kind == QuestionKind::RAYCAST) {
            const cb_neighbour none{INF, NO_ROW};
            write_closest(number, 0,
                          hits.is_empty() ? none : cb_neighbour{hits[0].time, hits[0].row});
            hits.clear();
        }
    }

    cb_index &index_;
    const Questions &questions_;
    int dims_;
    Search search_{};
};

} // namespace cbench
