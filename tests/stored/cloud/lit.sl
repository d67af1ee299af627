surface lit() {
    Ci = Cs * (ambient() + diffuse(normalize(N)));
    bake3d("ball.ptc", "Light", P, normalize(N), "Light", Ci);
}
