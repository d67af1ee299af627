/* The same light everywhere, from no direction. */
light ambientlight(float intensity = 1; color lightcolor = 1) {
    Cl = lightcolor * intensity;
}
