/* Veined marble, shaded by what stands near it. With `cloud` set, it also bakes itself flat, at (s, t, 0). */
#include "turbulence.h"

surface marble(string cloud = ""; color stone = (0.9, 0.87, 0.8), vein = (0.16, 0.22, 0.27);
               float scale = 2.5, sky = 0.55, rays = 32) {
    point place = scale * transform("object", P);
    float band = abs(sin(2 * xcomp(place) + zcomp(place) + 9 * turbulence(place, 5)));
    color base = mix(vein, stone, smoothstep(0, 0.55, band));

    /* No faceforward() and no highlight: a texture must look right from every side. */
    normal n = normalize(N);
    Ci = base * (diffuse(n) + sky * (1 - occlusion(P, n, rays)));
    Oi = 1;
    if (cloud != "")
        bake3d(cloud, "Baked", point(s, t, 0), normal(0), "coordsystem", "current", "Baked", Ci);
}
