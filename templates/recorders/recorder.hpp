// Records the boxes of a running C++ game for cbench. It needs C++11.
//
//   cbench::Recorder recorder("recording.csv");          // Make one at the start.
//   recorder.add(id, "enemies", xmin, ymin, xmax, ymax); // Add each object, after moving it.
//   recorder.end_frame();                                // End each frame, even an empty one.
//
// In 3D, give add() xmin, ymin, zmin, xmax, ymax and zmax. An id is an integer that stays with its
// object. All layers collide, unless you name the pairs that do:
//
//   recorder.collide("player", "enemies");
//
// If the world's opposite sides join, name those axes and give the world's box:
//
//   recorder.wrap("xy", 0, 0, 800, 600);
//
// The destructor, or close(), prints the command to run next. The recorder throws no exception of
// its own. It leaves out a box that cbench would refuse, and says so on standard error.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <initializer_list>
#include <locale>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <unordered_set>
#include <utility>

namespace cbench {

class Recorder {
  public:
    explicit Recorder(const std::string &path = "recording.csv") : path_(path), file_(path) {
        // The game's own locale may have a decimal comma, or may group digits.
        file_.imbue(std::locale::classic());
        rows_.imbue(std::locale::classic());
        rows_.precision(17);
        check_file();
    }
    Recorder(const Recorder &) = delete;
    Recorder &operator=(const Recorder &) = delete;
    ~Recorder() { close(); } // NOLINT(bugprone-exception-escape): Only lack of memory throws.

    void add(std::int64_t id, const std::string &layer, double xmin, double ymin, double xmax,
             double ymax) {
        const double box[] = {xmin, ymin, xmax, ymax};
        add_box(id, layer, box, 2);
    }

    void add(std::int64_t id, const std::string &layer, double xmin, double ymin, double zmin,
             double xmax, double ymax, double zmax) {
        const double box[] = {xmin, ymin, zmin, xmax, ymax, zmax};
        add_box(id, layer, box, 3);
    }

    void collide(const std::string &layer, const std::string &other) {
        colliding_.emplace(layer, other);
    }

    void wrap(const std::string &axes, double xmin, double ymin, double xmax, double ymax) {
        set_world(axes, {xmin, ymin, xmax, ymax});
    }

    void wrap(const std::string &axes, double xmin, double ymin, double zmin, double xmax,
              double ymax, double zmax) {
        set_world(axes, {xmin, ymin, zmin, xmax, ymax, zmax});
    }

    // The frame goes to the file at once, so a game that crashes keeps its recording.
    void end_frame() {
        if (!file_.is_open()) {
            return;
        }
        if (!ids_.empty()) {
            file_ << rows_.str();
        } else if (dims_ != 0) {
            write_empty_frame(frame_);
        }
        file_.flush();
        check_file();
        rows_.str("");
        ids_.clear();
        ++frame_;
    }

    void close() {
        if (!ids_.empty()) {
            end_frame();
        }
        if (!file_.is_open()) {
            return;
        }
        file_.close();
        if (dims_ == 0) {
            std::fprintf(stderr, "cbench: nothing was recorded, as no box was added.\n");
            return;
        }
        const std::string option = collide_option() + wrap_option_;
        std::printf("cbench recommend --scenario \"%s\"%s\n", path_.c_str(), option.c_str());
        std::fflush(stdout);
    }

  private:
    void check_file() {
        if (!file_) {
            std::fprintf(stderr, "cbench: cannot write %s.\n", path_.c_str());
            file_.close();
        }
    }

    void set_world(const std::string &axes, std::initializer_list<double> box) {
        std::ostringstream option;
        option.copyfmt(rows_);
        option << " --wrap \"" << axes << "\" --world";
        char separator = '=';
        for (const double side : box) {
            option << separator << side;
            separator = ',';
        }
        wrap_option_ = option.str();
    }

    void add_box(std::int64_t id, const std::string &layer, const double *box, int dims) {
        if (!file_.is_open()) {
            return;
        }
        if (const char *fault = fault_of(id, box, dims)) {
            if (warned_.insert(fault).second) {
                std::fprintf(stderr, "cbench: the recording leaves out %s, as id %lld.\n", fault,
                             static_cast<long long>(id));
            }
            return;
        }
        if (dims_ == 0) {
            start_file(dims);
        }
        ids_.insert(id);
        rows_ << frame_ << ',' << id << ',' << name_of(layer);
        for (int side = 0; side < 2 * dims; ++side) {
            rows_ << ',' << box[side];
        }
        rows_ << '\n';
    }

    const char *fault_of(std::int64_t id, const double *box, int dims) const {
        if (dims_ != 0 && dims != dims_) {
            return dims == 3 ? "3D boxes among 2D ones" : "2D boxes among 3D ones";
        }
        for (int axis = 0; axis < dims; ++axis) {
            if (!std::isfinite(box[axis]) || !std::isfinite(box[dims + axis])) {
                return "boxes that are not finite";
            }
            if (box[axis] > box[dims + axis]) {
                return "boxes whose min is above their max";
            }
        }
        return ids_.count(id) != 0 ? "boxes whose id is already in their frame" : nullptr;
    }

    // The first box decides the columns, so the empty frames before it are written only now.
    void start_file(int dims) {
        dims_ = dims;
        file_ << "frame,id,layer,";
        file_ << (dims == 2 ? "xmin,ymin,xmax,ymax\n" : "xmin,ymin,zmin,xmax,ymax,zmax\n");
        for (std::int64_t earlier = 0; earlier < frame_; ++earlier) {
            write_empty_frame(earlier);
        }
    }

    void write_empty_frame(std::int64_t frame) {
        file_ << frame << (dims_ == 2 ? ",,,,,,\n" : ",,,,,,,,\n");
    }

    // Spaces and punctuation become underscores, so that a name is safe in the file and in the
    // command. cbench ignores letter case, so a name that is then taken gets a number.
    const std::string &name_of(const std::string &layer) {
        std::string &name = names_[layer];
        if (!name.empty()) {
            return name;
        }
        std::string base = layer.empty() ? "default" : layer;
        for (char &character : base) {
            const bool is_ascii = static_cast<unsigned char>(character) < 128;
            if (is_ascii && character != '-' && !std::isalnum(character, std::locale::classic())) {
                character = '_';
            }
        }
        name = base;
        for (int number = 2; !used_names_.insert(lower_case(name)).second; ++number) {
            name = base + "_" + std::to_string(number);
        }
        return name;
    }

    static std::string lower_case(std::string text) {
        for (char &character : text) {
            character = std::tolower(character, std::locale::classic());
        }
        return text;
    }

    // cbench refuses a layer that is not in the file, so pairs with such a layer are dropped.
    std::string collide_option() const {
        if (colliding_.empty()) {
            return "";
        }
        std::string pairs;
        for (const auto &pair : colliding_) {
            if (names_.count(pair.first) != 0 && names_.count(pair.second) != 0) {
                pairs += "," + names_.at(pair.first) + ":" + names_.at(pair.second);
            } else {
                std::fprintf(stderr,
                             "cbench: --collide leaves out %s with %s, as one had no box.\n",
                             pair.first.c_str(), pair.second.c_str());
            }
        }
        return " --collide " + (pairs.empty() ? "none" : pairs.substr(1));
    }

    std::string path_;
    std::ofstream file_;
    int dims_ = 0; // This is 0 until the first box.
    std::int64_t frame_ = 0;
    std::ostringstream rows_; // This and `ids_` hold the current frame's rows and ids.
    std::unordered_set<std::int64_t> ids_;
    std::map<std::string, std::string> names_; // This maps the game's names to those in the file.
    std::set<std::string> used_names_;
    std::set<std::pair<std::string, std::string>> colliding_;
    std::string wrap_option_;
    std::set<std::string> warned_;
};

} // namespace cbench
