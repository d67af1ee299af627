/* Shows a cloud or brickmap that was baked at (s, t, 0). */
surface unfold(string cloud = ""; float blur = 0) {
    texture3d(cloud, point(s, t, 0), normal(0), "coordsystem", "current", "radiusscale", 1 + blur, "Baked", Ci);
    Oi = 1;
}
