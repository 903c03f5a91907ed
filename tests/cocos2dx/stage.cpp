#include "stage.hpp"

using namespace cocos2d;

namespace pp {
namespace checks {

const Color3B Stage::BACKGROUND(40, 60, 80);

std::vector<Check> &allChecks() {
    static std::vector<Check> checks;
    return checks;
}

static void fitToWindow(Scene &scene) {
    Director &director = *Director::getInstance();
    const Size size = director.getOpenGLView()->getFrameSize();
    director.setContentScaleFactor(1);
    director.getOpenGLView()->setDesignResolutionSize(size.width, size.height, ResolutionPolicy::SHOW_ALL);
    director.setClearColor(Color4F(Stage::BACKGROUND));
    scene.onProjectionChanged(nullptr);
}

Stage::Stage(Scene &scene, const Options &options, const std::string &name)
    : _scene(scene), _options(options), _name(name), _root(Node::create()) {
    fitToWindow(scene);
    scene.addChild(_root);
    // The director gives the first frame after a change no time.
    play();
}

Stage::~Stage() {
    if (_hasPicture) save(_latest, "");
    _root->removeFromParent();
    fitToWindow(_scene);
}

void Stage::play(int frames, float seconds) {
    for (int frame = 0; frame < frames; ++frame) Director::getInstance()->mainLoop(seconds);
}

Picture Stage::frame(float seconds) {
    EventDispatcher &events = *Director::getInstance()->getEventDispatcher();
    // A transition switches all events off.
    events.setEnabled(true);
    EventListener *reader = events.addCustomEventListener(Director::EVENT_AFTER_DRAW, [this](EventCustom *) {
        _latest = Picture::read();
        _hasPicture = true;
        expect("a frame", glGetError() == GL_NO_ERROR, "OpenGL has no error");
    });
    play(1, seconds);
    events.removeEventListener(reader);
    return _latest;
}

Picture Stage::empty() {
    _root->setVisible(false);
    const Picture picture = frame();
    _root->setVisible(true);
    return picture;
}

static void sendTouch(void (GLView::*handle)(int, intptr_t *, float *, float *), const Vec2 &point) {
    GLView &view = *Director::getInstance()->getOpenGLView();
    intptr_t id = 0;
    float x = point.x, y = view.getFrameSize().height - point.y;
    (view.*handle)(1, &id, &x, &y);
}

void Stage::touch(const std::vector<Vec2> &path, bool holds) {
    sendTouch(&GLView::handleTouchesBegin, path.front());
    for (size_t index = 1; index < path.size(); ++index) {
        play(1, 1.f / 60);
        sendTouch(&GLView::handleTouchesMove, path[index]);
    }
    if (!holds) letGo(path.back());
}

void Stage::letGo(const Vec2 &point) { sendTouch(&GLView::handleTouchesEnd, point); }

void Stage::expect(const char *place, bool holds, const std::string &what) {
    if (holds) return;
    log("  %s, %s: expected that %s", _name.c_str(), place, what.c_str());
    ++_failures;
    if (_hasPicture) save(_latest, StringUtils::format("-%d", _failures));
}

void Stage::expectColor(const char *place, const Color3B &found, const Color3B &wanted) {
    expect(
        place, difference(found, wanted) <= 2,
        StringUtils::format("(%d, %d, %d) is (%d, %d, %d)", found.r, found.g, found.b, wanted.r, wanted.g, wanted.b));
}

static std::string textOf(const Rect &rect) {
    return StringUtils::format("%gx%g at (%g, %g)", rect.size.width, rect.size.height, rect.origin.x, rect.origin.y);
}

void Stage::expectRect(const char *place, const Rect &found, const Rect &wanted, float tolerance) {
    const float off =
        (std::max)({std::fabs(found.getMinX() - wanted.getMinX()), std::fabs(found.getMinY() - wanted.getMinY()),
                    std::fabs(found.getMaxX() - wanted.getMaxX()), std::fabs(found.getMaxY() - wanted.getMaxY())});
    expect(place, off <= tolerance, textOf(found) + " is " + textOf(wanted));
}

void Stage::expectSame(const char *place, const Picture &found, const Picture &wanted, int strays) {
    const Picture::Changes changes = found.changesFrom(wanted, 2);
    if (changes.count <= strays) return;
    expect(
        place, false,
        StringUtils::format("two pictures are alike, but %d pixels differ, in ", changes.count) + textOf(changes.box));
    save(found, StringUtils::format("-%d", _failures));
    save(wanted, StringUtils::format("-%d-wanted", _failures));
}

void Stage::save(const Picture &picture, const std::string &suffix) const {
    if (!_options.pictures.empty()) picture.save(_options.pictures + "/" + _name + suffix + ".png");
}

}  // namespace checks
}  // namespace pp
