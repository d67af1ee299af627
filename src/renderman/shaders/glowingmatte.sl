/* Matte, with light of its own: how rays see the parts of a glTF scene. */
surface glowingmatte(color emission = 0) {
    Oi = Os;
    Ci = Os * (emission + Cs * diffuse(faceforward(normalize(N), I)));
}
