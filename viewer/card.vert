uniform KilnProp prop;
uniform vec3 toward_sun; // zero in the colour pass
out vec3 on_card;

void main() {
    on_card = toward_sun != vec3(0.0)
                  ? kiln_card_corner(prop, toward_sun, KILN_FAR, gl_VertexID)
                  : kiln_card_corner(prop, normalize(eye - prop.center), distance(eye, prop.center), gl_VertexID);
    gl_Position = project(on_card);
}
