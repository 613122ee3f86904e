// Fills pixels for `vopgen view`. Python projects and shades; a mark is a place on the screen and a colour.

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif

struct Canvas { float* colour; float* nearness; long long width, height; };
struct Mark { float x, y, nearness, colour[3], alpha; };  // nearness is 1 / depth, which is linear on the screen
struct Sprite { Mark centre; float radius; };

static float least(float a, float b) { return a < b ? a : b; }
static float most(float a, float b) { return a > b ? a : b; }
static int within(float value, long long size) { return (int)least(most(value, 0), (float)size); }

static void blend(const Canvas& canvas, long long pixel, const float* colour, float light, float alpha) {
    float* held = canvas.colour + 3 * pixel;
    for (int c = 0; c < 3; ++c) held[c] += alpha * (light * colour[c] - held[c]);
}

// Twice the area of (a, b, p). Doubles hold the products exactly, so neighbours leave no gap between them.
static double edge(const Mark& a, const Mark& b, double x, double y) {
    return (a.x - x) * (b.y - y) - (a.y - y) * (b.x - x);
}

// Of a pixel's weight for the corner opposite (a, b). One that is right on that edge goes to only one of two neighbours.
static bool is_inside(float weight, const Mark& a, const Mark& b, double area) {
    return weight > 0 || (weight == 0 && (a.y == b.y ? a.x < b.x : a.y < b.y) == (area > 0));
}

EXPORT void triangles(const Canvas* on, const Mark* corners, long long count) {
    const Canvas canvas = *on;
    for (const Mark* t = corners; t < corners + 3 * count; t += 3) {
        const Mark &a = t[0], &b = t[1], &c = t[2];
        const double area = edge(a, b, c.x, c.y);
        if (area == 0) continue;
        const double share = 1 / area;
        const bool is_opaque = a.alpha + b.alpha + c.alpha == 3;
        const int left = within(least(a.x, least(b.x, c.x)), canvas.width);
        const int right = within(most(a.x, most(b.x, c.x)) + 1, canvas.width);
        const int bottom = within(most(a.y, most(b.y, c.y)) + 1, canvas.height);
        for (int y = within(least(a.y, least(b.y, c.y)), canvas.height); y < bottom; ++y)
            for (int x = left; x < right; ++x) {
                const float u = edge(b, c, x + .5, y + .5) * share, v = edge(c, a, x + .5, y + .5) * share;
                const float w = edge(a, b, x + .5, y + .5) * share;
                if (!is_inside(u, b, c, area) || !is_inside(v, c, a, area) || !is_inside(w, a, b, area)) continue;
                const long long pixel = y * canvas.width + x;
                const float nearness = u * a.nearness + v * b.nearness + w * c.nearness;
                if (nearness <= canvas.nearness[pixel]) continue;
                if (is_opaque) canvas.nearness[pixel] = nearness;
                float colour[3];
                for (int k = 0; k < 3; ++k) colour[k] = u * a.colour[k] + v * b.colour[k] + w * c.colour[k];
                blend(canvas, pixel, colour, 1, is_opaque ? 1 : u * a.alpha + v * b.alpha + w * c.alpha);
            }
    }
}

// Two pixels wide. A line that lies on a surface shows in front of it. Translucent ones that meet share no pixel.
EXPORT void lines(const Canvas* on, const Mark* ends, long long count) {
    const Canvas canvas = *on;
    for (const Mark* line = ends; line < ends + 2 * count; line += 2) {
        const Mark &a = line[0], &b = line[1];
        const bool is_steep = (b.y - a.y) * (b.y - a.y) > (b.x - a.x) * (b.x - a.x), is_opaque = a.alpha + b.alpha == 2;
        const float from = is_steep ? a.y : a.x, run = (is_steep ? b.y : b.x) - from;  // along its longer side
        const float beside = is_steep ? a.x : a.y, rise = (is_steep ? b.x : b.y) - beside;
        const long long length = is_steep ? canvas.height : canvas.width, breadth = is_steep ? canvas.width : canvas.height;
        const float reach = run == 0 ? 1 : 1 + .41f * (rise / run) * (rise / run), cap = is_opaque;
        const int end = within(from + most(run, 0) + .5f + cap, length);
        for (int along = within(from + least(run, 0) + .5f - cap, length); along < end; ++along) {
            const float t = run == 0 ? 0 : least(most((along + .5f - from) / run, 0), 1), middle = beside + t * rise + .5f;
            const float nearness = 1.001f * (a.nearness + t * (b.nearness - a.nearness));
            float colour[3];
            for (int k = 0; k < 3; ++k) colour[k] = a.colour[k] + t * (b.colour[k] - a.colour[k]);
            for (int across = within(middle - reach, breadth); across < within(middle + reach, breadth); ++across) {
                const long long pixel = is_steep ? along * canvas.width + across : across * canvas.width + along;
                if (nearness <= canvas.nearness[pixel]) continue;
                if (is_opaque) canvas.nearness[pixel] = nearness;
                blend(canvas, pixel, colour, 1, a.alpha + t * (b.alpha - a.alpha));
            }
        }
    }
}

// Furthest first. An opaque sprite is a ball, and any other a soft puff.
EXPORT void sprites(const Canvas* on, const Sprite* all, long long count) {
    const Canvas canvas = *on;
    for (const Sprite* sprite = all; sprite < all + count; ++sprite) {
        const Mark at = sprite->centre;
        const float radius = sprite->radius, alpha = at.alpha, scale = 1 / (radius * radius);
        const int left = within(at.x - radius, canvas.width), right = within(at.x + radius + 1, canvas.width);
        const int bottom = within(at.y + radius + 1, canvas.height);
        for (int y = within(at.y - radius, canvas.height); y < bottom; ++y)
            for (int x = left; x < right; ++x) {
                const float dx = x + .5f - at.x, dy = y + .5f - at.y, inside = 1 - (dx * dx + dy * dy) * scale;
                const long long pixel = y * canvas.width + x;
                if (inside <= 0 || at.nearness * 1.002f < canvas.nearness[pixel]) continue;
                if (alpha < 1) blend(canvas, pixel, at.colour, 1, alpha * inside * inside);
                else blend(canvas, pixel, at.colour, .65f + .35f * inside, least(1, inside * radius * .7f));
            }
    }
}
