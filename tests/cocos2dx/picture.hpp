// What a frame has left in the window.

#ifndef PPGRAPH_CHECKS_PICTURE_HPP
#define PPGRAPH_CHECKS_PICTURE_HPP

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "cocos2d.h"
#include "platform/CCGL.h"

namespace pp {
namespace checks {

inline int difference(const cocos2d::Color3B &a, const cocos2d::Color3B &b) {
    return (std::max)({std::abs(a.r - b.r), std::abs(a.g - b.g), std::abs(a.b - b.b)});
}

// The 960x640 pixels at the bottom left, with y pointing up.
class Picture {
public:
    enum { WIDTH = 960, HEIGHT = 640 };

    static Picture read() {
        Picture picture;
        picture._bytes.resize(4 * WIDTH * HEIGHT);
        glReadPixels(0, 0, WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, picture._bytes.data());
        return picture;
    }

    cocos2d::Color3B at(int x, int y) const {
        const unsigned char *pixel = &_bytes.at(static_cast<size_t>(4 * (y * WIDTH + x)));
        return cocos2d::Color3B(pixel[0], pixel[1], pixel[2]);
    }

    // The pixels in which two pictures differ by more than a tolerance.
    struct Changes {
        int count = 0;
        cocos2d::Rect box;
    };

    Changes changesFrom(const Picture &other, int tolerance) const {
        Changes changes;
        int left = WIDTH, bottom = HEIGHT, right = 0, top = 0;
        const unsigned char *a = _bytes.data(), *b = other._bytes.data();
        for (int index = 0; index < WIDTH * HEIGHT; ++index, a += 4, b += 4) {
            if (std::abs(a[0] - b[0]) <= tolerance && std::abs(a[1] - b[1]) <= tolerance &&
                std::abs(a[2] - b[2]) <= tolerance)
                continue;
            ++changes.count;
            left = (std::min)(left, index % WIDTH), right = (std::max)(right, index % WIDTH + 1);
            bottom = (std::min)(bottom, index / WIDTH), top = index / WIDTH + 1;
        }
        if (changes.count > 0)
            changes.box = cocos2d::Rect(static_cast<float>(left), static_cast<float>(bottom),
                                        static_cast<float>(right - left), static_cast<float>(top - bottom));
        return changes;
    }

    // This one laid over another at an opacity.
    Picture over(const Picture &under, float opacity) const {
        Picture mixed = under;
        unsigned char *bytes = mixed._bytes.data();
        const unsigned char *own = _bytes.data();
        for (size_t index = 0, count = _bytes.size(); index < count; ++index)
            bytes[index] = static_cast<unsigned char>(own[index] * opacity + bytes[index] * (1 - opacity) + 0.5f);
        return mixed;
    }

    // What has left on the left comes back on the right.
    Picture movedLeft(int pixels) const {
        Picture moved = *this;
        for (auto row = moved._bytes.begin(); row != moved._bytes.end(); row += 4 * WIDTH)
            std::rotate(row, row + 4 * pixels, row + 4 * WIDTH);
        return moved;
    }

    void save(const std::string &path) const {
        std::vector<unsigned char> upright;
        for (auto row = _bytes.end(); row != _bytes.begin(); row -= 4 * WIDTH)
            upright.insert(upright.end(), row - 4 * WIDTH, row);
        cocos2d::Image image;
        image.initWithRawData(upright.data(), static_cast<ssize_t>(upright.size()), WIDTH, HEIGHT, 8);
        image.saveToFile(path);
    }

private:
    std::vector<unsigned char> _bytes;
};

}  // namespace checks
}  // namespace pp

#endif
