#include "props.hpp"

using namespace cocos2d;

namespace pp {
namespace checks {

Texture2D *paintTexture(int width, int height, const std::function<Color4B(int x, int y)> &paint) {
    std::vector<Color4B> texels;
    for (int index = 0; index < width * height; ++index) texels.push_back(paint(index % width, index / width));
    Image image;
    image.initWithRawData(&texels[0].r, 4 * width * height, width, height, 8, true);
    Texture2D *texture = new Texture2D();
    texture->initWithImage(&image);
    texture->autorelease();
    return texture;
}

static SpriteFrame *cachedFrame(const std::string &name, const std::function<SpriteFrame *()> &make) {
    static Map<std::string, SpriteFrame *> &frames = *new Map<std::string, SpriteFrame *>();
    if (!frames.at(name)) frames.insert(name, make());
    SpriteFrameCache::getInstance()->addSpriteFrame(frames.at(name), name);
    return frames.at(name);
}

static SpriteFrame *whole(Texture2D *texture) {
    return SpriteFrame::createWithTexture(texture, Rect(Vec2::ZERO, texture->getContentSize()));
}

std::string blockFrame(int width, int height, const Color3B &color) {
    // A frame's size in points depends on the content scale that it was made under.
    const std::string name = StringUtils::format("block %d %d %d %d %d %g", width, height, color.r, color.g, color.b,
                                                 CC_CONTENT_SCALE_FACTOR());
    cachedFrame(name, [&] { return whole(paintTexture(width, height, [&](int, int) { return Color4B(color); })); });
    return name;
}

Sprite *block(int width, int height, const Color3B &color) {
    return Sprite::createWithSpriteFrameName(blockFrame(width, height, color));
}

static Color4B monsterTexel(int x, int y) {
    const int frame = x / 48;
    const Vec2 point(static_cast<float>(x % 48), static_cast<float>(y));
    const float body = 15 - point.distance(Vec2(23, 21)), foot = 6 - point.distance(Vec2(14.f + 5 * frame, 38));
    const float alpha = clampf((std::max)(body, foot), 0, 1);
    const Color4F color = point.distance(Vec2(29, 16)) < 4 ? Color4F::YELLOW : Color4F(0.2f, 0.8f - y / 100.f, 0.3f, 1);
    return Color4B(Color4F(color.r * alpha, color.g * alpha, color.b * alpha, alpha));
}

SpriteFrame *monsterFrame(int index) {
    Texture2D *sheet =
        cachedFrame("monsters", [] { return whole(paintTexture(4 * 48, 48, monsterTexel)); })->getTexture();
    return SpriteFrame::createWithTexture(sheet, Rect(48.f * index, 0, 48, 48));
}

Sprite *monster() { return Sprite::createWithSpriteFrame(monsterFrame(0)); }

Sprite *flare() {
    const auto texel = [](int x, int y) {
        const float light = clampf(1 - std::hypot(x - 31.5f, y - 31.5f) / 24, 0, 1);
        return Color4B(Color4F(light * 0.6f, light * 0.4f, 0, 1));
    };
    Sprite *sprite =
        Sprite::createWithSpriteFrame(cachedFrame("flare", [&] { return whole(paintTexture(64, 64, texel)); }));
    sprite->setBlendFunc(BlendFunc::ADDITIVE);
    return sprite;
}

DrawNode *disc(float radius, const Color4F &color) {
    DrawNode *node = DrawNode::create();
    node->drawSolidCircle(Vec2::ZERO, radius, 0, 32, color);
    return node;
}

RefPtr<RenderTexture> screenSizedTexture() {
    const Size size = Director::getInstance()->getWinSize();
    return RenderTexture::create(static_cast<int>(size.width), static_cast<int>(size.height));
}

void beginOnBackground(RenderTexture &texture) {
    const Color4F color(Stage::BACKGROUND);
    texture.beginWithClear(color.r, color.g, color.b, 1);
}

Sprite *spriteOf(RenderTexture &texture) {
    Sprite *sprite = Sprite::createWithTexture(texture.getSprite()->getTexture());
    sprite->setFlippedY(true);
    sprite->setAnchorPoint(Vec2::ZERO);
    return sprite;
}

std::string writeFile(const std::string &name, const std::string &text) {
    const std::string path = FileUtils::getInstance()->getWritablePath() + "ppgraph_" + name;
    FileUtils::getInstance()->writeStringToFile(text, path);
    return path;
}

Effect *builtin(const std::string &name, const std::string &parameter, std::initializer_list<float> value) {
    Effect *effect = Effect::createBuiltin(name);
    effect->set(parameter, value);
    return effect;
}

Effect *outline() { return builtin("outline", "width", {3}); }
Effect *glow() { return builtin("glow", "sigma", {4}); }

Effect *shader(const std::string &color) {
    return Effect::createWithStrings("varying vec2 v_texCoord;\nvoid main() { gl_FragColor = " + color + "; }");
}

Effect *identity() { return shader("texture2D(CC_Texture0, v_texCoord)"); }

Rect boundsOf(Stage &stage, EffectNode *wrapper) {
    const Vector<Effect *> effects = wrapper->getEffects();
    wrapper->getEffects().clear();
    wrapper->addEffect(shader("vec4(1.0)"));
    const Picture white = stage.frame();
    wrapper->getEffects().replace(0, shader("vec4(0.0, 0.0, 0.0, 1.0)"));
    const Picture black = stage.frame();
    wrapper->getEffects() = effects;
    return white.changesFrom(black, 0).box;
}

EffectNode *expectSameInLayer(Stage &stage, const char *place, Node *node, int strays) {
    const Picture direct = stage.frame();
    EffectNode *wrapper = EffectNode::wrap(node, {shader("vec4(0.0)")});
    stage.expect(place, stage.frame().changesFrom(direct, 2).count > 20 + strays,
                 "the node is seen, and an effect hides it");
    wrapper->getEffects().replace(0, identity());
    stage.expectSame(place, stage.frame(), direct, strays);
    return wrapper;
}

void expectTightLayer(Stage &stage, const char *place, Node *node, float slack, int strays) {
    const Picture empty = stage.empty();
    const Rect drawn = stage.frame().changesFrom(empty, 0).box;
    EffectNode *wrapper = expectSameInLayer(stage, place, node, strays);
    stage.expectRect(place, boundsOf(stage, wrapper), drawn, slack);
    wrapper->unwrap();
}

}  // namespace checks
}  // namespace pp
