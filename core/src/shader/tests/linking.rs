use super::*;

#[test]
fn every_boundary_links() {
    let copy = shader("varying vec2 v; void main() { gl_FragColor = texture2D(CC_Texture0, v); }");
    for boundary in [Boundary::Open, Boundary::Transparent, Boundary::Cut, Boundary::Clamp, Boundary::Mirror]
    {
        link_valid(&alone(&copy, boundary));
    }
}
