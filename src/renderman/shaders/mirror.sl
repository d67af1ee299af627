/* Metal that also reflects the scene, or an environment map in world space. */
surface mirror(float Ka = 1, Ks = 1, Kr = 1, roughness = 0.1, samples = 1, blur = 0; string texname = "raytrace") {
    vector view = normalize(I);
    normal facing = faceforward(normalize(N), view);
    string space = texname == "raytrace" || texname == "reflection" ? "current" : "world";
    color seen = environment(texname, vtransform(space, reflect(view, facing)), "samples", samples, "blur", blur);
    color own = Cs * (Ka * ambient() + Ks * specular(facing, -view, roughness));
    Oi = Os;
    Ci = Os * (own + Kr * seen);
}
