// A second engine that an index uses internally, for images of its boxes. It works in doubles.
#pragma once

#include "../base/engine.hpp"

namespace cbench {

// This collects the inner engine's frame, one image at a time.
class ImageList {
  public:
    int32_t count = 0;
    Buffer<double> boxes;
    Buffer<uint8_t> layers;
    Buffer<int32_t> rows; // This holds the row of each image's original box.

    // Make room for `extra` more images. Return CB_OK or an error code.
    int reserve(const cb_allocator &allocator, int extra, int dims) {
        if (count + extra > CB_MAX_BOXES) {
            return CB_TOO_MANY;
        }
        const int64_t width = int64_t{2} * dims;
        const bool has_memory = boxes.reserve(allocator, width * (count + extra), width * count) &&
                                layers.reserve(allocator, count + extra, count) &&
                                rows.reserve(allocator, count + extra, count);
        return has_memory ? CB_OK : CB_NO_MEMORY;
    }

    [[nodiscard]] double *next_box(int dims) const {
        return boxes.data() + int64_t{2} * dims * count;
    }

    // Add an image, and return the address of its box, which may be written before or after.
    double *add(int32_t row, uint8_t layer, int dims) {
        double *box = next_box(dims);
        rows[count] = row;
        layers[count++] = layer;
        return box;
    }
};

class InnerEngine {
  public:
    Shared shared;
    Engine *engine = nullptr;

    explicit InnerEngine(bool swept) : is_swept_(swept) {}
    InnerEngine(const InnerEngine &) = delete;
    InnerEngine &operator=(const InnerEngine &) = delete;
    ~InnerEngine() { destroy(); }

    // Update the inner engine, with the outer index's settings. Return false if there is no memory.
    [[nodiscard]] bool update(const Engine &outer, const Shared &settings, const ImageList &images,
                              const int64_t *ids) {
        shared.options = settings.options;
        shared.options.method = CB_STRIPS;
        shared.options.swept = int(is_swept_);
        shared.collisions = settings.collisions;
        if (engine == nullptr) {
            engine = outer.make_for_doubles(shared);
        }
        Layers layers_used = 1;
        for (int32_t k = 0; k < images.count; k++) {
            layers_used |= Layers{1} << images.layers[k];
        }
        Frame frame{images.boxes.data(),  images.count, ids_,
                    images.layers.data(), layers_used,  true};
        bool has_ids = ids_->equals(ids, images.count, shared.threads);
        if (!has_ids) {
            // The engine still needs the ids of the frame before.
            frame.ids = ids_ = ids_ == shared.ids ? shared.ids + 1 : shared.ids;
            has_ids = ids_->assign(shared.options.allocator, ids, images.count) == CB_OK;
        }
        if (engine == nullptr || !has_ids || engine->update(frame) != CB_OK) {
            destroy();
        }
        return engine != nullptr;
    }

  private:
    void destroy() {
        if (engine != nullptr) {
            engine->destroy();
        }
        engine = nullptr;
    }

    Ids *ids_ = shared.ids;
    bool is_swept_;
};

} // namespace cbench
