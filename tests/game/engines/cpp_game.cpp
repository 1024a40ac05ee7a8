// Records a 2D and a 3D game under a locale with a decimal comma, and then some mistakes.
#include "recorder.hpp"

#include <array>
#include <vector>

namespace {

struct German : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
};

using Box = std::array<double, 6>;

bool overlap(const Box &a, const Box &b, int dims) {
    for (int axis = 0; axis < dims; ++axis) {
        if (a[axis] > b[3 + axis] || b[axis] > a[3 + axis]) {
            return false;
        }
    }
    return true;
}

void play(const char *path, int dims) {
    // The first two names differ only in what a command cannot hold, and the third only in case.
    const char *layers[] = {"a, \"b\"", "a: 'b'", "A, \"B\"", "b\xc3\xa4r"};
    cbench::Recorder recorder(path);
    recorder.collide(layers[0], layers[1]);
    recorder.collide(layers[2], layers[2]);
    recorder.collide(layers[3], layers[3]);
    recorder.collide(layers[0], "unused");
    std::vector<Box> boxes;
    for (int k = 0; k < 90; ++k) {
        const double x = 1000 + (k * 97 % 101) / 3.0;
        const double y = (k * k % 89) / 3.0;
        const double z = (k * 31 % 59) / 3.0;
        boxes.push_back({{x, y, z, x + 9, y + 9, z + 9}});
    }
    for (int frame = 0; frame < 2; ++frame) {
        recorder.end_frame();
        for (int k = 0; k < 90; ++k) {
            const Box &box = boxes[k];
            if (dims == 2) {
                recorder.add(5000 + k, layers[k % 4], box[0], box[1], box[3], box[4]);
            } else {
                recorder.add(5000 + k, layers[k % 4], box[0], box[1], box[2], box[3], box[4],
                             box[5]);
            }
        }
        recorder.end_frame();
    }
    for (int i = 0; i < 90; ++i) {
        for (int j = 0; j < i; ++j) {
            const bool collide = i % 4 + j % 4 == 1 || (i % 4 == j % 4 && i % 4 >= 2);
            if (collide && overlap(boxes[i], boxes[j], dims)) {
                std::printf("PAIR %d %d\n", 5000 + i, 5000 + j);
            }
        }
    }
}

void wrap_worlds() {
    cbench::Recorder solid("solid.csv");
    solid.wrap("x, z", -1000.5, 0, 0, 9, 9, 9);
    solid.add(1, "a", 0, 0, 0, 1, 1, 1);
    cbench::Recorder flat("flat.csv");
    flat.wrap("y", -1000.5, 0, 9, 0.1);
    flat.add(1, "a", 0, 0, 1, 1);
}

void make_mistakes() {
    cbench::Recorder nowhere("missing/recording.csv");
    nowhere.add(1, "a", 0, 0, 1, 1);
    cbench::Recorder unused("unused.csv");
    unused.end_frame();
    cbench::Recorder recorder;
    recorder.add(1, "", 0, 0, 0.1, 1);
    recorder.add(1, "a", 0, 0, 2, 2);
    recorder.add(2, "a", 0, NAN, 1, 1);
    recorder.add(3, "a", 0, 0, INFINITY, 1);
    recorder.add(4, "a", 2, 0, 1, 1);
    recorder.add(5, "a", 0, 0, 0, 1, 1, 1);
}

} // namespace

int main(int, char **words) {
    std::locale::global(std::locale(std::locale::classic(), new German));
    const std::string task = words[1];
    if (task == "mistakes") {
        make_mistakes();
    } else if (task == "wrap") {
        wrap_worlds();
    } else {
        play("my game.csv", std::stoi(task));
    }
}
