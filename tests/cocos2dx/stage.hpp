// What a check is given: an empty node in the running scene, the director's frames, and ways to fail.

#ifndef PPGRAPH_CHECKS_STAGE_HPP
#define PPGRAPH_CHECKS_STAGE_HPP

#include "checks.hpp"
#include "picture.hpp"

namespace pp {
namespace checks {

// A point is a pixel on it, and it is cleared to BACKGROUND.
class Stage {
public:
    static const cocos2d::Color3B BACKGROUND;

    Stage(cocos2d::Scene &scene, const Options &options, const std::string &name);
    Stage(const Stage &) = delete;
    ~Stage();

    cocos2d::Scene &scene() const { return _scene; }
    cocos2d::Node &root() const { return *_root; }
    const std::string &font() const { return _options.font; }

    template <typename Class>
    Class *add(Class *node, float x = 0, float y = 0) {
        node->setPosition(cocos2d::Vec2(x, y));
        _root->addChild(node);
        return node;
    }
    void clear() { _root->removeAllChildren(); }

    // Has the director run whole frames, each of which takes this long in the game.
    void play(int frames = 1, float seconds = 0);
    // One more, and its picture.
    Picture frame(float seconds = 0);
    // The picture with nothing on the stage.
    Picture empty();

    // Presses at the first point, moves through the others a frame at a time, and lets go unless it `holds`.
    void touch(const std::vector<cocos2d::Vec2> &path, bool holds = false);
    void letGo(const cocos2d::Vec2 &point);

    // `place` names the line of the check.
    void expect(const char *place, bool holds, const std::string &what);
    void expectColor(const char *place, const cocos2d::Color3B &found, const cocos2d::Color3B &wanted);
    void expectRect(const char *place, const cocos2d::Rect &found, const cocos2d::Rect &wanted, float tolerance = 0);
    // Layers round to 8 bits, so two levels are always allowed. `strays` is for pixels whose centres lie on a slanted
    // edge.
    void expectSame(const char *place, const Picture &found, const Picture &wanted, int strays = 0);

    bool hasFailed() const { return _failures > 0; }

private:
    void save(const Picture &picture, const std::string &suffix) const;

    cocos2d::Scene &_scene;
    const Options &_options;
    std::string _name;
    cocos2d::Node *_root;
    Picture _latest;
    bool _hasPicture = false;
    int _failures = 0;
};

struct Check {
    const char *name;
    void (*run)(Stage &stage);
};

// Each CHECK adds itself.
std::vector<Check> &allChecks();

}  // namespace checks
}  // namespace pp

#define CHECK(name)                                                                                               \
    static void name(pp::checks::Stage &stage);                                                                   \
    static const bool name##IsListed = (pp::checks::allChecks().push_back(pp::checks::Check{#name, name}), true); \
    static void name(pp::checks::Stage &stage)

#define CHECKS_QUOTE(text) #text
#define CHECKS_LINE(line) "line " CHECKS_QUOTE(line)
#define HERE CHECKS_LINE(__LINE__)
#define EXPECT(condition) stage.expect(HERE, condition, #condition)

#endif
