/* A matte base under a clear, glossy coat. */
surface plastic(float Ka = 1, Kd = 0.5, Ks = 0.5, roughness = 0.1; color specularcolor = 1) {
    normal facing = faceforward(normalize(N), I);
    color base = Cs * (Ka * ambient() + Kd * diffuse(facing));
    color coat = Ks * specularcolor * specular(facing, -normalize(I), roughness);
    Oi = Os;
    Ci = Os * (base + coat);
}
