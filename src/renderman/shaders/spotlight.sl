/* A cone of light with a soft edge; angles are in radians. With the shadowname "raytrace" it casts shadows. */
light spotlight(float intensity = 1; color lightcolor = 1; point from = point "shader" (0, 0, 0);
                point to = point "shader" (0, 0, 1); float coneangle = radians(30), conedeltaangle = radians(5);
                float beamdistribution = 2; string shadowname = "") {
    vector axis = normalize(to - from);
    illuminate(from, axis, coneangle) {
        float on_axis = normalize(L) . axis;
        float edge = smoothstep(cos(coneangle), cos(coneangle - conedeltaangle), on_axis);
        float strength = intensity * edge * pow(on_axis, beamdistribution) / (L . L);
        Cl = lightcolor * strength * (1 - color shadow(shadowname, Ps));
    }
}
