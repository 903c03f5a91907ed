// Has sprites and labels queue their commands even when they are off screen, from where a blur or a shadow reaches in.

#ifndef PPGRAPH_COCOS2DX_CULLING_HPP
#define PPGRAPH_COCOS2DX_CULLING_HPP

#include "engine.hpp"

namespace pp {
namespace cocos {
namespace detail {

#if PPGRAPH_COCOS_3D

// The engine culls only for the scene's default camera, and has no switch. So for as long as this lives, the default is
// a stand-in at the same place.
class NoCulling {
public:
    explicit NoCulling(bool isWanted) {
        cocos2d::Scene *scene = isWanted ? director().getRunningScene() : nullptr;
        if (!scene || !scene->getDefaultCamera() || scene->getDefaultCamera() != cocos2d::Camera::getVisitingCamera())
            return;
        _place = &(scene->*&SceneMembers::_defaultCamera);
        _camera = *_place;
        *_place = &standIn();
        (*_place)->setPosition3D(_camera->getPosition3D());
    }

    NoCulling(const NoCulling &) = delete;

    ~NoCulling() {
        if (_place) *_place = _camera;
    }

private:
    struct SceneMembers : cocos2d::Scene {
        using cocos2d::Scene::_defaultCamera;
    };

    // It is never destroyed, since the director may go first.
    static cocos2d::Camera &standIn() {
        static cocos2d::RefPtr<cocos2d::Camera> &camera =
            *new cocos2d::RefPtr<cocos2d::Camera>(cocos2d::Camera::create());
        return *camera;
    }

    cocos2d::Camera **_place = nullptr, *_camera = nullptr;
};

#else

class NoCulling {
public:
    explicit NoCulling(bool isWanted) : _wasCulling(director().isCullingEnabled()) {
        director().setCullingEnabled(_wasCulling && !isWanted);
    }
    NoCulling(const NoCulling &) = delete;
    ~NoCulling() { director().setCullingEnabled(_wasCulling); }

private:
    bool _wasCulling;
};

#endif

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
