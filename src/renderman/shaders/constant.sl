/* The surface's color, unlit. */
surface constant() {
    Oi = Os;
    Ci = Os * Cs;
}
