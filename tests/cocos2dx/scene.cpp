// Runs one check in each of the game's frames.

#include "stage.hpp"

using namespace cocos2d;

namespace pp {
namespace checks {

class CheckScene : public Scene {
public:
    explicit CheckScene(const Options &options) : _options(options) {
        for (const Check &check : allChecks()) {
            if (std::string(check.name).find(options.filter) != std::string::npos) _checks.push_back(check);
        }
    }

    void onEnterTransitionDidFinish() override {
        Scene::onEnterTransitionDidFinish();
        // A check may show another scene for a while.
        if (_next > 0) return;
        const Size window = _director->getOpenGLView()->getFrameSize();
        if (window.width < Picture::WIDTH || window.height < Picture::HEIGHT) return refuse("the window is too small");
        if (!FileUtils::getInstance()->isFileExist(_options.font)) return refuse("the font is missing");
        if (_checks.empty()) return refuse("no check has such a name");
        _director->setDisplayStats(false);
        queueNext();
    }

private:
    void refuse(const char *cause) {
        log("ppgraph checks: %s", cause);
        if (_options.onDone) _options.onDone(1);
    }

    // A check runs frames of its own. The scheduler calls such a function last, when it can safely be entered again.
    void queueNext() {
        const RefPtr<CheckScene> self(this);
        _scheduler->performFunctionInCocosThread([self] { self->runNext(); });
    }

    void runNext() {
        if (!isRunning()) return;
        const Check &check = _checks[_next++];
        {
            Stage stage(*this, _options, check.name);
            check.run(stage);
            _failed += stage.hasFailed();
            log("%s %s", stage.hasFailed() ? "FAILED" : "ok", check.name);
        }
        if (_next < _checks.size()) return queueNext();
        const std::string summary =
            StringUtils::format("ppgraph checks: %d of %d failed", _failed, static_cast<int>(_next));
        log("%s", summary.c_str());
        Label *label = Label::createWithTTF(summary, _options.font, 32);
        label->setPosition(_director->getWinSize() / 2);
        addChild(label);
        if (_options.onDone) _options.onDone(_failed);
    }

    Options _options;
    std::vector<Check> _checks;
    size_t _next = 0;
    int _failed = 0;
};

Scene *createScene(const Options &options) {
    CheckScene *scene = new CheckScene(options);
    scene->init();
    scene->autorelease();
    return scene;
}

}  // namespace checks
}  // namespace pp
