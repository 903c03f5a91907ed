// SFML's own sprites and text, drawn as ever, through nested chains.
//
//     sfml_chains FONT            opens a window
//     sfml_chains FONT OUT.png    saves its third frame, with time standing still

#include <cmath>
#include <cstdio>

#include <SFML/Graphics.hpp>

#include "ppgraph.hpp"

namespace {

const unsigned width = 480, height = 270;

// Red above green.
sf::Image flag() {
    sf::Image image;
    image.create(1, 2, sf::Color::Red);
    image.setPixel(0, 1, sf::Color::Green);
    return image;
}

// SFML's default view counts pixels from the top left, as chains do.
pp_rect rect(const sf::FloatRect &box) { return pp_rect{box.left, box.top, box.width, box.height}; }

bool save(const sf::RenderWindow &window, const char *path) {
    sf::Texture copy;
    copy.create(width, height);
    copy.update(window);
    return copy.copyToImage().saveToFile(path);
}

int fail() {
    std::fprintf(stderr, "%s\n", pp_last_error());
    return 1;
}

}  // namespace

int main(int argc, char **argv) {
    sf::Font font;
    if (argc < 2 || !font.loadFromFile(argv[1])) {
        std::fprintf(stderr, "usage: %s FONT [OUT.png]\n", argv[0]);
        return 2;
    }
    const char *screenshot = argc > 2 ? argv[2] : nullptr;

    sf::RenderWindow window(sf::VideoMode(width, height), "ppgraph and SFML", sf::Style::Close);
    window.setFramerateLimit(60);
    sf::Texture texture;
    texture.loadFromImage(flag());
    sf::Sprite sprite(texture);
    sprite.setPosition(40, 60);
    sprite.setScale(120, 60);
    sf::Text text("Hello", font, 80);
    text.setPosition(200, 70);
    text.setFillColor(sf::Color::Yellow);
    sf::RectangleShape ground(sf::Vector2f(width, height));
    ground.setFillColor(sf::Color(200, 200, 200));

    window.setActive();
    pp_gl_desc gl = PP_INIT(pp_gl_desc);
    gl.get_proc_address = [](const char *name, void *) { return sf::Context::getFunction(name); };
    pp::Context context = pp::Context::gl(gl);
    if (!context) return fail();

    pp::Instance shadow = pp::Effect::builtin(context, "drop_shadow").instance();
    pp::Instance invert = pp::Effect::builtin(context, "invert").instance();
    shadow.set("offset", {16, 16});
    shadow.set("sigma", 2);
    shadow.set("color", {0, 0, 0, 1});
    invert.set("amount", 1);

    pp_gl_framebuffer_desc framebuffer = PP_INIT(pp_gl_framebuffer_desc);
    framebuffer.width = width;
    framebuffer.height = height;
    pp_frame_desc frameDesc = PP_INIT(pp_frame_desc);
    frameDesc.mode = PP_MODE_INLINE;
    if (pp_target_import_gl(context, &framebuffer, &frameDesc.target) != PP_OK) return fail();

    const sf::Clock clock;
    for (int number = 1;; ++number) {
        for (sf::Event event; window.pollEvent(event);) {
            if (event.type == sf::Event::Closed) return 0;
        }
        const float time = screenshot ? 0 : clock.getElapsedTime().asSeconds();
        // SFML sets its viewport at the first draw after a change of view, so that draw comes before any chain.
        window.draw(ground);
        // Measuring a text also loads its glyphs, which SFML may do by a blit that a layer's scissor would cut.
        const pp_rect textBounds = rect(text.getGlobalBounds());

        pp::Frame frame(context, frameDesc);
        {
            const pp_rect both = {40, 60, 420, 120};
            pp::Chain group(context, pp::ChainDesc().effects(shadow).bounds(both), 0.75f + 0.25f * std::sin(time));
            window.draw(sprite);
            {
                pp::Chain inner(context, pp::ChainDesc().effects(invert).bounds(textBounds),
                                0.5f + 0.5f * std::sin(2 * time));
                window.draw(text);
                if (inner.end() != PP_OK) return fail();
            }
            if (group.end() != PP_OK) return fail();
        }
        if (frame.end() != PP_OK) return fail();

        if (screenshot && number == 3) return save(window, screenshot) ? 0 : 1;
        window.display();
    }
}
