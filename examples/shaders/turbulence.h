/* Noise at several scales, each half as large and half as strong as the last. */
float turbulence(point place; float octaves) {
    float sum = 0, size = 1, i;
    for (i = 0; i < octaves; i += 1) {
        sum += size * abs(float noise(place / size) - 0.5);
        size /= 2;
    }
    return sum;
}
