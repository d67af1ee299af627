/* Highlights in the surface's own color. */
surface metal(float Ka = 1, Ks = 1, roughness = 0.1) {
    color highlight = specular(faceforward(normalize(N), I), -normalize(I), roughness);
    Oi = Os;
    Ci = Os * Cs * (Ka * ambient() + Ks * highlight);
}
