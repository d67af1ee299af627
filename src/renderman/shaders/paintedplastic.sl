/* Plastic whose base is tinted by a texture. */
surface paintedplastic(float Ka = 1, Kd = 0.5, Ks = 0.5, roughness = 0.1; color specularcolor = 1;
                       string texturename = "") {
    normal facing = faceforward(normalize(N), I);
    color paint = texturename == "" ? Cs : Cs * color texture(texturename);
    color base = paint * (Ka * ambient() + Kd * diffuse(facing));
    color coat = Ks * specularcolor * specular(facing, -normalize(I), roughness);
    Oi = Os;
    Ci = Os * (base + coat);
}
