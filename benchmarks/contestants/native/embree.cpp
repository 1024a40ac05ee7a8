// Embree's hierarchy over user geometry, on one thread. It casts rays, and finds no pairs. Its
// argument says how it follows a moving scene: `rebuild` is its quickest build in every frame, and
// `refit` builds well once and then only moves the bounds.
#if __has_include(<embree4/rtcore.h>)
#include <embree4/rtcore.h>
#else
#include <embree3/rtcore.h>
#endif

#include "contestant.hpp"

namespace {

bool refits = false;

class Embree : public Contestant {
  public:
    Embree()
        : device_(rtcNewDevice("threads=1")), scene_(rtcNewScene(device_)),
          geometry_(rtcNewGeometry(device_, RTC_GEOMETRY_TYPE_USER)) {
        rtcSetSceneFlags(scene_, RTC_SCENE_FLAG_DYNAMIC);
        rtcSetSceneBuildQuality(scene_, RTC_BUILD_QUALITY_LOW);
        rtcSetGeometryBuildQuality(geometry_,
                                   refits ? RTC_BUILD_QUALITY_REFIT : RTC_BUILD_QUALITY_LOW);
        rtcSetGeometryUserData(geometry_, this);
        rtcSetGeometryBoundsFunction(geometry_, get_bounds, nullptr);
        rtcSetGeometryIntersectFunction(geometry_, intersect);
        rtcAttachGeometry(scene_, geometry_);
    }
    Embree(const Embree &) = delete;
    Embree &operator=(const Embree &) = delete;
    ~Embree() {
        rtcReleaseGeometry(geometry_);
        rtcReleaseScene(scene_);
        rtcReleaseDevice(device_);
    }

    // A 2D box gets a little depth, or a ray in its plane could miss it.
    void prepare(const Frame &frame) {
        objects_ = std::vector<Object>(frame.boxes.begin(), frame.boxes.end());
        bounds_.clear();
        const float depth = frame.dims == 2 ? 1 : 0;
        for (const Object &object : objects_) {
            bounds_.push_back({object.low[0], object.low[1], object.low[2] - depth, 0,
                               object.high[0], object.high[1], object.high[2] + depth, 0});
        }
    }

    void update(const Frame & /*frame*/) {
        if (objects_.size() != count_) {
            count_ = objects_.size();
            rtcSetGeometryUserPrimitiveCount(geometry_, unsigned(count_));
        }
        rtcCommitGeometry(geometry_);
        rtcCommitScene(scene_);
    }

    Hit raycast(const Point &start, const Point &end, int layer) {
        Ray ray(start, end, layer);
        current_ray_ = &ray;
        RTCRayHit ray_hit;
        ray_hit.ray = {ray.start[0],
                       ray.start[1],
                       ray.start[2],
                       0,
                       ray.end[0] - ray.start[0],
                       ray.end[1] - ray.start[1],
                       ray.end[2] - ray.start[2],
                       0,
                       1,
                       ~0U,
                       0,
                       0};
        ray_hit.hit.geomID = RTC_INVALID_GEOMETRY_ID;
#if RTC_VERSION_MAJOR >= 4
        rtcIntersect1(scene_, &ray_hit);
#else
        RTCIntersectContext context;
        rtcInitIntersectContext(&context);
        rtcIntersect1(scene_, &context, &ray_hit);
#endif
        return ray.hit;
    }

  private:
    static void get_bounds(const RTCBoundsFunctionArguments *arguments) {
        *arguments->bounds_o =
            static_cast<Embree *>(arguments->geometryUserPtr)->bounds_[arguments->primID];
    }

    static void intersect(const RTCIntersectFunctionNArguments *arguments) {
        const Embree &self = *static_cast<Embree *>(arguments->geometryUserPtr);
        self.current_ray_->test_object(self.objects_[arguments->primID], int(arguments->primID));
        reinterpret_cast<RTCRayHit *>(arguments->rayhit)->ray.tfar =
            std::min(1.0F, float(self.current_ray_->hit.value));
    }

    RTCDevice device_;
    RTCScene scene_;
    RTCGeometry geometry_;
    std::vector<RTCBounds> bounds_;
    std::vector<Object> objects_;
    Ray *current_ray_ = nullptr;
    size_t count_ = 0;
};

} // namespace

int main(int argc, char **argv) {
    refits = argc > 1 && std::string(argv[1]) == "refit";
    return serve<Embree>(argc, argv, "2,3", "Embree " RTC_VERSION_STRING);
}
