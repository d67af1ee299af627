/* The standard library. A function without a body is an instruction or is written in C. Where several fit a call
   equally well, the first is taken. */

#define EACH_SPATIAL(F) F(point) F(vector) F(normal)
#define EACH_TRIPLE(F) F(color) EACH_SPATIAL(F)
#define EACH_NUMERIC(F) F(float) EACH_TRIPLE(F)

void __error(string pattern; ...);
void printf(string pattern; ...);
string format(string pattern; ...);
string concat(string first; ...);

/* Numbers */

#define PER_FLOAT(T) \
    T __select(float test; T a, b); \
    T min(T a, b); T max(T a, b); T clamp(T x, low, high); \
    T mix(T a, b; float share); T mix(T a, b, share); \
    T abs(T x); T floor(T x); T ceil(T x); T round(T x); T mod(T a, b); T sqrt(T x); T pow(T x, y);
EACH_NUMERIC(PER_FLOAT)

float smoothstep(float low, high, x);
float inversesqrt(float x);
float sin(float x);
float cos(float x);
float atan(float y, x);
float __exp2(float x);
float __log2(float x);

float radians(float x) { return x * (PI / 180); }
float degrees(float x) { return x * (180 / PI); }
float sign(float x) { return (x > 0) - (x < 0); }
float step(float edge, x) { return x >= edge; }
float tan(float x) { return sin(x) / cos(x); }
float atan(float x) { return atan(x, 1); }
float asin(float x) { return atan(x, sqrt((1 - x) * (1 + x))); }
float acos(float x) { return atan(sqrt((1 - x) * (1 + x)), x); }
float exp(float x) { return __exp2(x * 1.44269504); }
float log(float x) { return __log2(x) * 0.693147181; }
float log(float x, base) { return __log2(x) / __log2(base); }

#define PATTERNS(T) \
    T random(); \
    T noise(float x); T noise(float x, y); T noise(point p); T noise(point p; float w); \
    T cellnoise(float x); T cellnoise(float x, y); T cellnoise(point p); T cellnoise(point p; float w); \
    T pnoise(float x, period); T pnoise(float x, y, x_period, y_period); \
    T pnoise(point p, period); T pnoise(point p; float w; point period; float w_period); \
    T spline(float x; T a, b, c, d; ...); T spline(string basis; float x; T a, b, c, d; ...); \
    T spline(float x; T knots[]); T spline(string basis; float x; T knots[]);
EACH_NUMERIC(PATTERNS)

/* Components */

float xcomp(point p) { return p[0]; }
float ycomp(point p) { return p[1]; }
float zcomp(point p) { return p[2]; }
void setxcomp(output point p; float x) { p[0] = x; }
void setycomp(output point p; float y) { p[1] = y; }
void setzcomp(output point p; float z) { p[2] = z; }
float comp(color c; float i) { return c[i]; }
void setcomp(output color c; float i, x) { c[i] = x; }
float comp(matrix m; float row, column) { return m[4 * row + column]; }
void setcomp(output matrix m; float row, column, x) { m[4 * row + column] = x; }

/* Derivatives */

#define DERIVATIVES(T, RESULT) \
    RESULT __difference_u(T x); RESULT __difference_v(T x); \
    RESULT Du(T x) { return __difference_u(x) / __step_u; } \
    RESULT Dv(T x) { return __difference_v(x) / __step_v; } \
    RESULT Deriv(T x; float by) { \
        float along_u = __difference_u(by), along_v = __difference_v(by); \
        return __select(along_u != 0, __difference_u(x) / along_u, 0) + \
               __select(along_v != 0, __difference_v(x) / along_v, 0); \
    }
DERIVATIVES(float, float)
DERIVATIVES(color, color)
DERIVATIVES(vector, vector)

/* Geometry */

float length(vector x) { return sqrt(x . x); }
float distance(point a, b) { return length(a - b); }
vector normalize(vector x) { return x * inversesqrt(x . x); }
vector reflect(vector incident, n) { return incident - 2 * (incident . n) * n; }

float ptlined(point a, b, p) {
    vector along = b - a;
    return distance(p, a + along * clamp((p - a) . along / (along . along), 0, 1));
}

vector faceforward(vector n, incident, reference) { return n * __select(incident . reference > 0, -1, 1); }
vector faceforward(vector n, incident) { return faceforward(n * __select(n . Ng < 0, -1, 1), incident, Ng); }

vector refract(vector incident, n; float eta) {
    float cosine = incident . n, k = 1 - eta * eta * (1 - cosine * cosine);
    return __select(k < 0, vector 0, eta * incident - (eta * cosine + sqrt(k)) * n);
}

void fresnel(vector incident, n; float eta; output float Kr, Kt) {
    float entering = abs(normalize(incident) . normalize(n));
    float k = 1 - eta * eta * (1 - entering * entering), leaving = sqrt(k);
    float across = (eta * entering - leaving) / (eta * entering + leaving);
    float along = (entering - eta * leaving) / (entering + eta * leaving);
    Kr = __select(k <= 0, 1, (across * across + along * along) / 2);
    Kt = 1 - Kr;
}

void fresnel(vector incident, n; float eta; output float Kr, Kt; output vector R, T) {
    vector toward = normalize(incident), facing = normalize(n);
    fresnel(toward, facing, eta, Kr, Kt);
    R = reflect(toward, facing);
    T = refract(toward, facing, eta);
}

float area(point p) { return length(Du(p) ^ Dv(p)) * abs(du * dv); }

float area(point p; string measure) {
    if (measure != "dicing")
        return area(p);
    float side = (length(__difference_u(p)) + length(__difference_v(p))) / 2;
    return side * side;
}

/* Where a row of points meets in a pole there is no cross product, and the surface's own normal stands in. */
normal calculatenormal(point p) {
    vector along_u = Du(p), along_v = Dv(p);
    float a = along_u . along_u, b = along_v . along_v;
    return __select(min(a, b) > 1e-9 * max(a, b), __side * (along_u ^ along_v), vector Ng);
}

/* Spaces */

matrix __space(string from, to);
matrix __product(matrix a, b);
matrix __rotation(float angle; vector axis);
matrix inverse(matrix m);
float determinant(matrix m);

vector vtransform(matrix m; vector x) {
    return vector(x . (m[0], m[4], m[8]), x . (m[1], m[5], m[9]), x . (m[2], m[6], m[10]));
}

point transform(matrix m; point p) {
    point moved = vtransform(m, p) + (m[12], m[13], m[14]);
    if (m[3] != 0 || m[7] != 0 || m[11] != 0 || m[15] != 1)
        moved /= p . (m[3], m[7], m[11]) + m[15];
    return moved;
}

normal ntransform(matrix m; normal n) {
    vector a = (m[0], m[1], m[2]), b = (m[4], m[5], m[6]), c = (m[8], m[9], m[10]);
    float scale = 1 / (a . (b ^ c));
    return n[0] * ((b ^ c) * scale) + n[1] * ((c ^ a) * scale) + n[2] * ((a ^ b) * scale);
}

#define BY_NAME(T, F) \
    T F(string to; T x) { return F(__space("current", to), x); } \
    T F(string from, to; T x) { return F(__space(from, to), x); } \
    T F(string from; matrix m; T x) { return F(__space(from, "current") * m, x); }
BY_NAME(point, transform)
BY_NAME(vector, vtransform)
BY_NAME(normal, ntransform)

matrix mtransform(string from, to; matrix m) { return m * __space(from, to); }
matrix mtransform(string to; matrix m) { return mtransform("current", to, m); }
matrix translate(matrix m; vector by) { return matrix(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, by[0], by[1], by[2], 1) * m; }
matrix scale(matrix m; point by) { return matrix(by[0], 0, 0, 0, 0, by[1], 0, 0, 0, 0, by[2], 0, 0, 0, 0, 1) * m; }
matrix rotate(matrix m; float angle; vector axis) { return __rotation(angle, axis) * m; }
point rotate(point p; float angle; point a, b) { return a + vtransform(__rotation(angle, b - a), p - a); }
float depth(point p) { return zcomp(transform("NDC", p)); }

/* Colour spaces. Hues run from 0 to 1. */

color __pure_hue(float hue) { return clamp(abs(mod(6 * hue + color(0, 4, 2), 6) - 3) - 1, 0, 1); }

float __hue_of(color c; float high, range) {
    float sixths = high == c[0] ? (c[1] - c[2]) / range : high == c[1] ? 2 + (c[2] - c[0]) / range : 4 + (c[0] - c[1]) / range;
    return range > 0 ? mod(sixths / 6, 1) : 0;
}

color __mixed(color c, a, b, d) { return color(c . a, c . b, c . d); }

color __to_rgb(string space; color c) {
    if (space == "rgb" || space == "RGB")
        return c;
    if (space == "hsv")
        return c[2] * mix(color 1, __pure_hue(c[0]), c[1]);
    if (space == "hsl")
        return c[2] + c[1] * (1 - abs(2 * c[2] - 1)) * (__pure_hue(c[0]) - 0.5);
    if (space == "xyz" || space == "XYZ")
        return __mixed(c, (3.240479, -1.537150, -0.498535), (-0.969256, 1.875992, 0.041556), (0.055648, -0.204043, 1.057311));
    if (space == "yiq" || space == "YIQ")
        return __mixed(c, (1, 0.9557, 0.6199), (1, -0.2716, -0.6469), (1, -1.1082, 1.7051));
    __error("there is no color space called \"%s\"", space);
}

color __from_rgb(string space; color c) {
    float high = max(c[0], c[1], c[2]), low = min(c[0], c[1], c[2]), range = high - low;
    if (space == "rgb" || space == "RGB")
        return c;
    if (space == "hsv")
        return color(__hue_of(c, high, range), high > 0 ? range / high : 0, high);
    if (space == "hsl")
        return color(__hue_of(c, high, range), range > 0 ? range / (1 - abs(high + low - 1)) : 0, (high + low) / 2);
    if (space == "xyz" || space == "XYZ")
        return __mixed(c, (0.412453, 0.357580, 0.180423), (0.212671, 0.715160, 0.072169), (0.019334, 0.119193, 0.950227));
    if (space == "yiq" || space == "YIQ")
        return __mixed(c, (0.299, 0.587, 0.114), (0.596, -0.275, -0.321), (0.212, -0.523, 0.311));
    __error("there is no color space called \"%s\"", space);
}

color ctransform(string to; color c) { return __from_rgb(to, c); }
color ctransform(string from, to; color c) { return __from_rgb(to, __to_rgb(from, c)); }

/* Light */

color ambient();
float lightsource(string name; ...);

float __in_cone(vector direction, axis; float angle) {
    return angle >= PI || direction . axis >= cos(angle) * sqrt((direction . direction) * (axis . axis));
}

color diffuse(normal n) {
    color sum = 0;
    illuminance(P)
        sum += Cl * (max(normalize(L) . n, 0) * (1 - __light_nondiffuse));
    return sum;
}

color specularbrdf(vector to_light, n, to_eye; float roughness) {
    return pow(max(n . normalize(to_light + to_eye), 0), 10 / roughness);
}

color specular(normal n; vector to_eye; float roughness) {
    color sum = 0;
    illuminance(P) {
        float cosine = max(n . normalize(normalize(L) + to_eye), 0) * (1 - __light_nonspecular);
        sum += Cl * __select(L . n > 0, pow(cosine, 10 / roughness), 0);
    }
    return sum;
}

color phong(normal n; vector to_eye; float size) {
    color sum = 0;
    vector mirrored = reflect(-normalize(to_eye), normalize(n));
    illuminance(P)
        sum += Cl * __select(L . n > 0, pow(max(mirrored . normalize(L), 0) * (1 - __light_nonspecular), size), 0);
    return sum;
}

/* The renderer's */

color texture(string name; ...);
float texture(string name; ...);
color environment(string name; vector direction; ...);
float environment(string name; vector direction; ...);
float shadow(string name; point p; ...);
color shadow(string name; point p; ...);
color trace(point from; vector direction; ...);
float trace(point from; vector direction; ...);
color transmission(point from, to; ...);
float visibility(point from, to; ...);
float occlusion(point p; normal n; float samples; ...);
color indirectdiffuse(point p; normal n; float samples; ...);
float bake3d(string file, channels; point p; normal n; ...);
float texture3d(string file; point p; normal n; ...);
float raydepth() { return __depth; }
