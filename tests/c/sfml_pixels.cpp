// Checks the picture that the SFML sample saves.

#include <cstdio>
#include <cstdlib>

#include <SFML/Graphics/Image.hpp>

static bool is_near(sf::Color got, sf::Color want) {
    return std::abs(got.r - want.r) <= 2 && std::abs(got.g - want.g) <= 2 && std::abs(got.b - want.b) <= 2;
}

int main(int argc, char **argv) {
    sf::Image image;
    if (argc != 2 || !image.loadFromFile(argv[1]) || image.getSize() != sf::Vector2u(480, 270)) return 1;

    // The ground is 200, and the outer chain's opacity is 0.75.
    const struct {
        unsigned x, y;
        sf::Color color;
        const char *what;
    } points[] = {
        {39, 90, sf::Color(200, 200, 200), "the ground left of the sprite"},
        {100, 59, sf::Color(200, 200, 200), "the ground above it"},
        {40, 60, sf::Color(241, 50, 50), "its red top left corner"},
        {159, 179, sf::Color(50, 241, 50), "its green bottom right corner, which hides the shadow"},
        {168, 188, sf::Color(50, 50, 50), "its shadow, outside the bounds"},
    };
    int faults = 0;
    for (const auto &point : points) {
        const sf::Color got = image.getPixel(point.x, point.y);
        if (is_near(got, point.color)) continue;
        std::printf("%s is %d %d %d\n", point.what, got.r, got.g, got.b);
        ++faults;
    }

    // The yellow text is inverted, and then faded by 0.5 and by 0.75. Its shadow is as faint, less what
    // the blur takes from a stroke.
    int text = 0, shadow = 0, wrong = 0;
    for (unsigned y = 60; y < 200; ++y) {
        for (unsigned x = 190; x < 480; ++x) {
            const sf::Color got = image.getPixel(x, y);
            text += is_near(got, sf::Color(125, 125, 221));
            shadow += got.r == got.b && got.r < 140;
            wrong += got.r > got.b + 2 || got.b < 123;
        }
    }
    std::printf("%d pixels of text, %d of its shadow, %d yellow or too dark\n", text, shadow, wrong);
    return faults > 0 || text < 1000 || shadow < 300 || wrong > 0;
}
