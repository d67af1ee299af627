/* Light from one point. With the shadowname "raytrace" it casts shadows. */
light pointlight(float intensity = 1; color lightcolor = 1; point from = point "shader" (0, 0, 0);
                 string shadowname = "") {
    illuminate(from)
        Cl = lightcolor * (intensity / (L . L)) * (1 - color shadow(shadowname, Ps));
}
