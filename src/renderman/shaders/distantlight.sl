/* Parallel light. With the shadowname "raytrace" it casts shadows. */
light distantlight(float intensity = 1; color lightcolor = 1; point from = point "shader" (0, 0, 0);
                   point to = point "shader" (0, 0, 1); string shadowname = "") {
    solar(to - from, 0)
        Cl = lightcolor * intensity * (1 - color shadow(shadowname, Ps));
}
