// A broadphase for cbench: sweep and prune along x. Replace find_pairs with your own.
// Standard output is for replies. Print anything else to std::cerr.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

struct Box {
    int row;
    long long id;
    double xmin, ymin, xmax, ymax;
};

// Return pairs of rows. Touching counts.
std::vector<std::pair<int, int>> find_pairs(std::vector<Box> boxes) {
    std::sort(boxes.begin(), boxes.end(),
              [](const Box &a, const Box &b) { return a.xmin < b.xmin; });
    std::vector<std::pair<int, int>> pairs;
    for (auto a = boxes.begin(); a != boxes.end(); ++a) {
        for (auto b = a + 1; b != boxes.end() && b->xmin <= a->xmax; ++b) {
            if (a->ymin <= b->ymax && b->ymin <= a->ymax) {
                pairs.emplace_back(a->row, b->row);
            }
        }
    }
    return pairs;
}

int main() {
    std::ios::sync_with_stdio(false);
    std::vector<Box> boxes;
    for (std::string word, rest; std::cin >> word; std::cout.flush()) {
        if (word == "cbench") {
            std::getline(std::cin, rest);
            std::cout << "ready 1 dims=2 jit=false\n";
        } else if (word == "update") {
            int n;
            std::cin >> n;
            std::getline(std::cin, rest); // dimensions and precision
            std::getline(std::cin, rest); // the world's box
            boxes.resize(n);
            for (int row = 0; row < n; row++) {
                Box &box = boxes[row];
                box.row = row;
                std::cin >> box.id >> box.xmin >> box.ymin >> box.xmax >> box.ymax;
            }
            std::cout << "updated 0\n"; // if you build an index here, give its nanoseconds
        } else if (word == "pairs") {
            auto start = std::chrono::steady_clock::now();
            auto pairs = find_pairs(boxes);
            std::chrono::nanoseconds took = std::chrono::steady_clock::now() - start;
            std::cout << "found " << pairs.size() << ' ' << took.count() << '\n';
            for (auto &pair : pairs) {
                std::cout << pair.first << ' ' << pair.second << '\n';
            }
        } // "reset" needs no reply: forget here whatever you keep between frames
    }
}
