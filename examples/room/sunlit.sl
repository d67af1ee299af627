/* A surface's own color under the sun, plus a fill light that nearby furniture blocks. */
surface sunlit(float fill = 0.3, reach = 1, rays = 16) {
    normal n = normalize(N);
    Ci = Cs * (diffuse(n) + fill * (1 - occlusion(P, n, rays, "maxdist", reach)));
}
